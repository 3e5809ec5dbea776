"""DeepfakeBench's preprocessed sets: its dataset_json files, and the crops that they list."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from ...core.errors import InputError, some, unknown
from ...core.settings import UserPath, typed_name
from ...faces.deepfakebench import DFB_POINTS
from ...media.frames import MediaFile
from ..dataset import Rules
from .base import Item, LabelledSet, in_order, partial_note, surplus_note
from .published import CelebDf, Dfd, Dfdc, Dfdcp, Uadfv
from .shipped import ShippedSet, entries_of, folders_under

# By its name for each, ours and the reader of the set's own videos.
PUBLISHED: dict[str, tuple[str, type[ShippedSet]]] = {
    "Celeb-DF-v2": ("celeb-df", CelebDf),
    "DeepFakeDetection": ("dfd", Dfd),
    "DFDC": ("dfdc", Dfdc),
    "DFDCP": ("dfdcp", Dfdcp),
    "UADFV": ("uadfv", Uadfv),
}
_REAL = re.compile(r"[-_]real$", re.IGNORECASE)
_FAKE = re.compile(r"[-_]fake[A-Z]?$|^FF-(DF|F2F|FS|NT|FH|SH)$", re.IGNORECASE)
_CROPS_IN = ("", "rgb", "datasets", "datasets/rgb")


class DeepfakeBench(LabelledSet):
    name: str | None = None  # of a file in dataset_json, such as Celeb-DF-v2
    index: UserPath | None = None  # that file, if it does not lie under the root
    split: Literal["test", "val", "train"] = "test"
    compression: Literal["raw", "c23", "c40"] = "c23"  # of the FaceForensics++ family

    def rules(self) -> Rules:
        shares = tuple((x / 256, y / 256) for x, y in DFB_POINTS)
        return replace(super().rules(), face="largest", aligned=shares)

    def items(self, notes: list[str]) -> list[Item]:
        path = self.index or self._index()
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        try:
            items = list(self._items(path))
        except AttributeError, KeyError, TypeError:
            raise InputError(f"{path}: not one of DeepfakeBench's dataset_json files") from None
        if not any(item.files[0].path.is_file() for item in items):
            example = f", such as those of {items[0].name}" if items else ""
            raise InputError(
                f"{self.folder}: holds none of the {self.split} crops that {path} lists{example}"
            )
        if path.stem in PUBLISHED and self.split == "test":
            reader = PUBLISHED[path.stem][1]
            for note in (surplus_note, partial_note):
                notes += note(reader.title, items, *reader.sizes["test"])
        notes.append("DeepfakeBench's lists omit frames, and some videos, where it found no face.")
        return items

    def _index(self) -> Path:
        found = indexes_under(self.existing_folder())
        if not found:
            raise InputError(
                f"{self.folder}: has no dataset_json folder; name one of its files with "
                "--set dataset.index=FILE"
            )
        if self.name is None and len(found) > 1:
            raise InputError(f"choose a set with --set dataset.name=NAME: {some(found, 25)}")
        if self.name is not None and self.name not in found:
            raise InputError(f"dataset.name: {unknown('set', self.name, found)}")
        return found[self.name or next(iter(found))]

    def _items(self, path: Path) -> Iterator[Item]:
        (name, labels), *others = entries_of(path).items() or [("", {})]
        if others:
            raise InputError(f"{path}: holds several sets, where DeepfakeBench writes one")
        locate = cache(self._crops_folder)
        for label, splits in labels.items():
            if bool(_REAL.search(label)) == bool(is_fake := _FAKE.search(label)):
                raise InputError(f"{path}: the label {label} does not say if it is real or fake")
            for video, entry in self._videos(splits[self.split], path).items():
                if entry["label"] != label:
                    raise InputError(f"{path}: {video} is under {label}, but is {entry['label']}")
                listed = (PurePosixPath(typed_name(frame)) for frame in entry["frames"])
                crops = in_order({locate(p.parent.parent) / p.parent.name / p.name for p in listed})
                # A video without crops stays in the table, as a failure.
                files = tuple(map(MediaFile, crops or [self.folder / label / video / "000.png"]))
                person, slices = _person(name, video), {"set": name}
                yield Item(f"{label}/{video}", files, bool(is_fake), label, person, slices)

    def _videos(self, split: dict[str, Any], path: Path) -> dict[str, Any]:
        if not split or not split.keys() <= {"raw", "c23", "c40"}:
            return split
        if self.compression not in split:
            raise InputError(f"{path}: {unknown('compression', self.compression, split)}")
        return dict(split[self.compression])

    def _crops_folder(self, frames: PurePosixPath) -> Path:
        """Lists may have been made on another machine, so their paths' longest end that is here."""
        parts = frames.parts[frames.is_absolute() :]
        ends = (parts[start:] for start in range(max(1, len(parts) - 1)))
        places = (self.folder.joinpath(base, *end) for end in ends for base in _CROPS_IN)
        return next((place for place in places if place.is_dir()), self.folder / frames)


def indexes_under(root: Path) -> dict[str, Path]:
    """By name, the files of the dataset_json folder in this one or, failing that, beside it."""

    def fits(folder: Path) -> bool:
        return folder.name.startswith("dataset_json")

    folders = folders_under(root, fits) or folders_under(root.parent, fits, 1)
    if len(folders) > 1:
        raise InputError(f"{some(folders)} all list crops; choose with --set dataset.index=FILE")
    return {path.stem: path for folder in folders for path in sorted(folder.glob("[!.]*.json"))}


def _person(name: str, video: str) -> str | None:
    if name in PUBLISHED:
        return PUBLISHED[name][1].person_in(video)
    target = re.fullmatch(r"([0-9]{3})(_[0-9]{3})?", video)  # as FaceForensics++ names them
    return target[1] if target else CelebDf.person_in(video)
