"""The Face Research Lab London Set (DeBruine and Jones 2017): smiling faces onto neutral ones."""

from collections.abc import Sequence
from pathlib import Path

from ..core.errors import InputError
from ..core.tables import read_table
from ..weights.catalogue import Download, Resource, Weighted, Weights
from ..weights.fetch import obtain
from ..weights.store import stored_folder
from .folder import images_in
from .people import PeopleDataset, Person

_UPSTREAM = (
    "https://raw.githubusercontent.com/debruine/webmorphR.stim/"
    "fa8b78fda2d659bb74ce62fcd99c4407551d2a77"
)
_HASHES = [line.split() for line in Path(__file__).with_suffix(".sha256").read_text().splitlines()]
# The columns of name, age, gender and ethnicity in each file that can hold them.
_PEOPLE_FILES = {
    "people.csv": ("identity", "age", "gender", "ethnicity"),
    "london_info.csv": ("face_id", "face_age", "face_gender", "face_eth"),
}


class LondonSet(Resource):
    weights = Weights(
        maker="DeBruine and Jones",
        address="https://doi.org/10.6084/m9.figshare.5047666.v5",
        licence="CC BY 4.0",
        megabytes=95,
        downloads=(
            *(Download(name, f"{_UPSTREAM}/inst/{name}", sha256) for sha256, name in _HASHES),
            Download(
                "london_info.csv",
                f"{_UPSTREAM}/data-raw/london_info.csv",
                "3cde9e7471b4bb895a78b351eec868298008d61cfe545900b1f7e37a97ed935b",
            ),
        ),
    )

    def check(self, files: Sequence[Path]) -> None:
        raise InputError("give your own copy of the London set with --data DIR")


class London(PeopleDataset):
    def resources(self) -> list[Weighted]:
        return [] if self.root or self.folder.is_dir() else [Resource.named("london-set")]

    def awaited(self) -> list[Weighted]:
        return self.resources()

    def everyone(self) -> dict[str, Person]:
        for download in self.resources():
            obtain(download)
        root = (self.resources() and stored_folder("london-set")) or self.existing_folder()
        neutral, smiling = _portraits(root, "neutral"), _portraits(root, "smiling")
        if odd := neutral.keys() ^ smiling.keys():
            raise InputError(f"{root}: person {min(odd)} needs a neutral and a smiling image")
        slices = _self_reports(root)
        return {
            name: Person([neutral[name]], [smiling[name]], slices.get(name.lstrip("0"), {}))
            for name in neutral
        }


def _portraits(root: Path, expression: str) -> dict[str, Path]:
    images = images_in(root / expression) or images_in(root / f"{expression}_front")
    if not images:
        raise InputError(f"{root}: expected the London set's folders neutral/ and smiling/")
    return {image.stem.partition("_")[0]: image for image in images}


def _self_reports(root: Path) -> dict[str, dict[str, str | None]]:
    return {
        row[name].lstrip("0"): {
            label: None if row[column] in ("", "NA") else row[column]
            for label, column in zip(("age", "gender", "ethnicity"), columns, strict=True)
        }
        for file, (name, *columns) in _PEOPLE_FILES.items()
        if (root / file).is_file()
        for row in read_table(root / file, [name])
    }
