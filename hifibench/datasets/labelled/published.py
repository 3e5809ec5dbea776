"""The sets that detector papers test on, as their makers ship them or as SBI arranges them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from ...core.errors import InputError
from ...core.files import children
from ...core.settings import typed_name
from ...core.tables import read_table
from .base import Item
from .shipped import ShippedSet, child, entries_of, is_named, video_at, videos_in, word_label


class CelebDf(ShippedSet):
    title = "Celeb-DF v2"
    expects = "List_of_testing_videos.txt beside Celeb-synthesis/"
    sizes = {"test": (178, 340), "train": (712, 5299), "all": (890, 5639)}
    person = re.compile(r"^(id[0-9]+)_")

    split: Literal["test", "train", "all"] = "test"

    def is_at(self, folder: Path) -> bool:
        is_older = folder.name.lower().endswith("v1") and folder != self.folder
        return child(folder, "List_of_testing_videos.txt").is_file() and not is_older

    def listed(self, folder: Path) -> Iterator[Item]:
        tested = dict(self._tested(child(folder, "List_of_testing_videos.txt")))
        if self.split == "test":
            for name, is_fake in tested.items():
                yield self.item(name, video_at(folder, name), is_fake)
            return
        known = {name.lower() for name in tested}
        for part in ("Celeb-real", "YouTube-real", "Celeb-synthesis"):
            for path in videos_in(child(folder, part)):
                name = f"{part}/{path.name}"
                split = "test" if name.lower() in known else "train"
                if self.split in (split, "all"):
                    yield self.item(name, path, part == "Celeb-synthesis", split=split)

    def _tested(self, path: Path) -> Iterator[tuple[str, bool]]:
        """Here 1 is real. The folder says the same, so a list that was turned round is refused."""
        for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
            if not line.strip():
                continue
            if not (match := re.fullmatch(r"([01])\s+(.+)", line.strip())):
                raise InputError(f"{path}:{number}: expected a line like 1 Celeb-real/id1_0007.mp4")
            name, is_fake = typed_name(match[2]), match[1] == "0"
            if is_fake != ("synthesis" in name.lower()):
                raise InputError(
                    f"{path}:{number}: {name} is labelled {match[1]}, but in Celeb-DF's own list "
                    "1 is real and 0 is fake"
                )
            yield name, is_fake


class Dfd(ShippedSet):
    title = "DFD"
    expects = "original_sequences/actors/ and manipulated_sequences/DeepFakeDetection/"
    sizes = {"test": (363, 3068)}
    person = re.compile(r"^([0-9]+)_")

    compression: Literal["raw", "c23", "c40"] = "c23"

    def is_at(self, folder: Path) -> bool:
        return child(folder, "manipulated_sequences", "DeepFakeDetection").is_dir()

    def listed(self, folder: Path) -> Iterator[Item]:
        parts = ("original_sequences", "actors"), ("manipulated_sequences", "DeepFakeDetection")
        for is_fake, part in zip((False, True), parts, strict=True):
            for path in videos_in(child(folder, *part, self.compression)):
                name = "/".join((*part, self.compression, "videos", path.name))
                yield self.item(name, path, is_fake)

    def advice(self) -> str:
        return f" at {self.compression}; dataset.compression chooses raw, c23 or c40"


class Dfdc(ShippedSet):
    title = "DFDC"
    expects = "the test set's labels.csv or, with dataset.split=train, the parts' metadata.json"
    sizes = {"test": (2500, 2500), "train": (19154, 100000)}

    split: Literal["test", "train"] = "test"

    def is_at(self, folder: Path) -> bool:
        return bool(_parts(folder)) if self.split == "train" else (folder / "labels.csv").is_file()

    def is_unmistakable(self, folder: Path) -> bool:
        with (folder / "labels.csv").open("rb") as file:
            return is_named(folder, "dfdc") or bool(re.search(rb"\b[a-z]{10}\.mp4", file.read(200)))

    def listed(self, folder: Path) -> Iterator[Item]:
        if self.split == "train":
            for part in _parts(folder):
                for name, entry in entries_of(path := part / "metadata.json").items():
                    is_fake, group = word_label(entry, path, name), entry.get("original") or name
                    yield self.item(f"{part.name}/{name}", video_at(part, name), is_fake, group)
            return
        for row in read_table(folder / "labels.csv", ["filename", "label"]):
            if (label := row.index("label")) not in (0, 1):
                raise InputError(f"{row.place}: the label is {label}, not 0 (real) or 1 (fake)")
            yield self.item(row["filename"], video_at(folder, row["filename"]), label == 1)


def _parts(folder: Path) -> list[Path]:
    return [part for part in (folder, *children(folder)) if (part / "metadata.json").is_file()]


class Dfdcp(ShippedSet):
    title = "DFDCP"
    expects = "dataset.json beside original_videos/"
    sizes = {"test": (276, 501)}
    person = re.compile(r"([0-9]+)_[A-Z]_[0-9]+$")  # the target, after any swapped-in face

    split: Literal["test", "train"] = "test"

    def is_at(self, folder: Path) -> bool:
        return (folder / "dataset.json").is_file() and child(folder, "original_videos").is_dir()

    def listed(self, folder: Path) -> Iterator[Item]:
        for name, entry in entries_of(path := folder / "dataset.json").items():
            if entry.get("set") == self.split:
                method, *folders, _ = name.split("/") if "/" in name else (None, name)
                is_fake, person = word_label(entry, path, name), next(iter(folders), None)
                yield self.item(name, video_at(folder, name), is_fake, person, method)


class Ffiw(ShippedSet):
    title = "FFIW"
    expects = "source/val/ and target/val/"
    sizes = {"val": (250, 250)}

    split: Literal["val", "train"] = "val"  # papers test on val

    def is_at(self, folder: Path) -> bool:
        return all(child(folder, part, self.split).is_dir() for part in ("source", "target"))

    def is_unmistakable(self, folder: Path) -> bool:
        return is_named(folder, "ffiw") or child(folder, "target_mask").is_dir()

    def listed(self, folder: Path) -> Iterator[Item]:
        for part in ("source", "target"):  # the real videos, and the fakes
            for path in videos_in(child(folder, part, self.split)):
                name = f"{part}/{self.split}/{path.name}"
                yield self.item(name, path, part == "target", path.stem)


class Uadfv(ShippedSet):
    title = "UADFV"
    expects = "real/ and fake/"
    sizes = {"test": (49, 49)}
    person = re.compile(r"^([0-9]+)")

    def is_at(self, folder: Path) -> bool:
        return all(child(folder, part).is_dir() for part in ("real", "fake"))

    def is_unmistakable(self, folder: Path) -> bool:
        stems = [path.stem for path in videos_in(child(folder, "fake"))]
        numbered = 0 < len(stems) <= 49 and all(re.fullmatch("00[0-9]{2}_fake", s) for s in stems)
        return is_named(folder, "uadfv") or numbered

    def listed(self, folder: Path) -> Iterator[Item]:
        for part in ("real", "fake"):
            for path in videos_in(child(folder, part)):
                yield self.item(f"{part}/{path.name}", path, part == "fake")
