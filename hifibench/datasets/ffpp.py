"""FaceForensics++ (Rössler et al. 2019), sampled as the papers' 10K test set."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import PositiveInt

from ..cache.store import Cache
from ..core.errors import InputError, some
from ..core.progress import log, progress
from ..core.settings import UserPath
from ..core.tables import read_table
from ..weights.catalogue import Download, Resource, Weighted, Weights
from ..weights.fetch import obtain
from ..weights.store import stored_folder
from .dataset import Dataset, Pair
from .ffpp_tree import REENCODED, Compression, Original, Tree

VIDEOS = 1000
_SPLIT_HASHES = {
    "train": "e59386911255e6fb0a79a7808ec2210536b8c0474268342694c4bca766d1b347",
    "val": "b48cc511f66938e05356aaa9c67e150b1e3638c355db3d745225b0022884b36e",
    "test": "886f5a0da623c25820692e0d8dc33d197ddb1db527a7f1cfcb9bcbca60fe4f40",
}
_UPSTREAM = (
    "https://raw.githubusercontent.com/ondyari/FaceForensics/"
    "b952e41cba017eb37593c39e12bd884a934791e1/dataset/splits"
)
_SPLITS_HINT = (
    "put train.json, val.json and test.json in {}, or run: hifibench weights fetch ffpp-splits"
)


class Splits(Resource):
    weights = Weights(
        maker="Rössler et al.",
        address="https://github.com/ondyari/FaceForensics/tree/master/dataset/splits",
        licence="MIT",
        megabytes=0.02,
        downloads=tuple(
            Download(f"{name}.json", f"{_UPSTREAM}/{name}.json", sha256)
            for name, sha256 in _SPLIT_HASHES.items()
        ),
    )

    def check(self, files: Sequence[Path]) -> None:
        if {file.name for file in files} != {f"{name}.json" for name in _SPLIT_HASHES}:
            raise InputError("ffpp-splits takes the files train.json, val.json and test.json")
        for file in files:
            _read_split(file)


class FaceForensics(Dataset):
    compression: Compression = "c23"
    frames: PositiveInt = 10
    consecutive: bool = False  # the first frames as a clip, with the source's first as its still
    split: Literal["all", "train", "val", "test"] = "all"
    splits: UserPath | None = None  # the folder of the official split files
    source_frames: UserPath | None = None  # a table of `video` (AAA_BBB) and `source_frame`

    def resources(self) -> list[Weighted]:
        return [Resource.named("ffpp-splits")]

    @property
    def codec(self) -> str | None:
        return None if self.compression == "raw" else "h264"  # also once frames are extracted

    @cached_property
    def tree(self) -> Tree:
        return Tree.find(self.existing_folder())

    def fetch_splits(self) -> None:
        if self._split_files() is None:
            try:
                obtain(Resource.named("ffpp-splits"))
            except InputError as error:
                log.warning("%s", error)

    def groups(self, cache: Cache, notes: list[str]) -> Iterator[list[Pair]]:
        videos = self.tree.originals(self.compression)
        present = set(self.chosen(videos))
        wanted = {c: s for c, s in self._couples(notes).items() if self.split in ("all", s)}
        couples = sorted(couple for couple in wanted if set(couple) <= present)
        if not couples:
            raise InputError(
                f"{self.tree.root}: no pair has both its originals among {some(sorted(present))}"
            )
        if (used := len({name for couple in couples for name in couple})) < VIDEOS:
            split = "" if self.split == "all" else f" (from the {self.split} split)"
            notes.append(f"Partial: {used} of FaceForensics++'s {VIDEOS:,} videos{split}.")
        fixed = self._fixed_source_frames()
        with progress("Counting frames", len(couples), unit="pair") as bar:
            for couple in couples:
                for name in couple:
                    if not (length := videos[name].length(cache)).whole:
                        notes.append(
                            f"The original {name} is cut off or damaged: its frames are sampled "
                            f"from the {length.frames:,} that can be read."
                        )
                yield list(
                    self._pairs([videos[name] for name in couple], wanted[couple], fixed, cache)
                )
                bar.update()

    def _pairs(
        self, both: list[Original], split: str | None, fixed: dict[str, int], cache: Cache
    ) -> Iterator[Pair]:
        length = min(original.length(cache).frames for original in both)
        # Frames come in step, so that each video is read once and little is held in memory.
        first = range(min(length, self.frames))
        for index in first if self.consecutive else sample_frames(length, self.frames):
            for target, source in (both, both[::-1]):
                video = f"{target.name}_{source.name}"
                if self.source_frames and fixed.get(video, -1) not in range(
                    source.length(cache).frames
                ):
                    raise InputError(
                        f"{self.source_frames}: gives {video} no frame of {source.name}"
                    )
                yield Pair(
                    pair_id=f"{video}_{index:04d}",
                    group=f"{both[0].name}_{both[1].name}",
                    source=source.frame(fixed.get(video, 0 if self.consecutive else index)),
                    target=target.frame(index),
                    source_identity=source.name,
                    target_identity=target.name,
                    slices={"video": video, "split": split},
                    in_clip=self.consecutive,
                )

    def _split_files(self) -> dict[str, Path] | None:
        places = [
            top / inner for top in self.tree.tops for inner in ("splits", "dataset/splits", "")
        ]
        for folder in [self.splits] if self.splits else [*places, stored_folder("ffpp-splits")]:
            files = {name: folder / f"{name}.json" for name in _SPLIT_HASHES} if folder else {}
            if files and (self.splits or all(file.is_file() for file in files.values())):
                return files
        return None

    def _couples(self, notes: list[str]) -> dict[tuple[str, ...], str | None]:
        """Each unordered pair of videos, with its split where that is known."""
        if files := self._split_files():
            return {couple: name for name, file in files.items() for couple in _read_split(file)}
        hint = _SPLITS_HINT.format(self.tree.root / "splits")
        names = self.tree.fake_names()
        if self.split != "all" or not names:
            raise InputError(f"{self.tree.root}: the official split files are needed; {hint}")
        advice = _SPLITS_HINT.format("splits/")
        notes.append(f"Partners come from the names of the fakes. To know the splits, {advice}")
        return {tuple(sorted(name.split("_"))): None for name in names}

    def _fixed_source_frames(self) -> dict[str, int]:
        fixed: dict[str, int] = {}
        rows = (
            read_table(self.source_frames, ["video", "source_frame"]) if self.source_frames else []
        )
        for row in rows:
            video = row["video"].removesuffix(".mp4").removesuffix(REENCODED)
            index = row.index("source_frame") or 0
            if fixed.setdefault(video, index) != index:
                raise InputError(f"{row.place}: a second source frame for {video}")
        return fixed


def sample_frames(length: int, count: int) -> list[int]:
    """The middle frame of each of `count` equal parts; every frame, once, if there are fewer."""
    return sorted({(2 * k + 1) * length // (2 * count) for k in range(count)})


def _read_split(file: Path) -> list[tuple[str, ...]]:
    try:
        couples = [tuple(sorted(couple)) for couple in json.loads(file.read_bytes())]
        if all(re.fullmatch(r"\d{3}_\d{3}", "_".join(couple)) for couple in couples):
            return couples
    except OSError, ValueError, TypeError:
        pass
    raise InputError(f'{file}: expected a list of pairs such as [["953", "974"]]')
