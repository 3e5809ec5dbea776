"""What published sets have in common: finding a copy, and its videos in either arrangement."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar

from ...core.errors import InputError, some
from ...core.files import children, is_litter
from ...core.settings import typed_name
from ...media.containers import VIDEO_SUFFIXES
from ...media.frames import MediaFile
from .base import Item, LabelledSet, partial_note, surplus_note

_DEPTH = 3  # of a set's folder, below --data
_NO_SETS = {"videos", "frames", "landmarks", "masks"}  # large folders that hold none


class ShippedSet(LabelledSet):
    title: ClassVar[str]
    expects: ClassVar[str]  # what marks its folder
    sizes: ClassVar[Mapping[str, tuple[int, int]]]  # real and fake videos, by split
    person: ClassVar[re.Pattern[str] | None] = None  # in a video's name, without its suffix

    def is_at(self, folder: Path) -> bool:
        raise TypeError(f"{type(self).__name__} must define is_at()")

    def is_unmistakable(self, folder: Path) -> bool:
        """Whether a folder with its layout cannot be some other set, whose labels may differ."""
        return True

    def listed(self, folder: Path) -> Iterator[Item]:
        """The split's items. Those that this copy lacks have no files."""
        raise TypeError(f"{type(self).__name__} must define listed()")

    def advice(self) -> str:
        return "; for DeepfakeBench's crops, use the dataset kind deepfakebench"

    def items(self, notes: list[str]) -> list[Item]:
        if not (folder := only_copy(self.title, folders_under(self.existing_folder(), self.is_at))):
            raise InputError(f"{self.folder}: {self.title} is not there; it has {self.expects}")
        listed = list(self.listed(folder))
        if not (items := [item for item in listed if item.files]):
            raise InputError(f"{folder}: holds none of {self.title}'s videos{self.advice()}")
        own = [len({i.name for i in listed if i.is_fake == fake}) for fake in (False, True)]
        published = self.sizes.get(getattr(self, "split", "test"), (0, 0))
        surplus = surplus_note(self.title, listed, *published) if any(published) else []
        title, whole = (
            ("this copy", own) if surplus else (self.title, map(max, own, published, strict=True))
        )
        notes += surplus + partial_note(title, items, *whole)
        return items

    def item(
        self,
        name: str,
        path: Path | None,
        is_fake: bool,
        group: str | None = None,
        method: str | None = None,
        **slices: str,
    ) -> Item:
        files = (MediaFile(path),) if path else ()
        group = group or self.person_in(PurePosixPath(name).stem)
        return Item(name, files, is_fake, method, group, slices)

    @classmethod
    def person_in(cls, stem: str) -> str | None:
        return match[1] if cls.person and (match := cls.person.search(stem)) else None


def folders_under(root: Path, fits: Callable[[Path], bool], depth: int = _DEPTH) -> list[Path]:
    """The outermost that fit. Links to one folder count once."""
    if fits(root):
        return [root]
    try:
        inner = [p for p in root.iterdir() if p.name not in _NO_SETS and not is_litter(p.name)]
        folders = sorted(path for path in inner if depth and path.is_dir())
        found = [path for folder in folders for path in folders_under(folder, fits, depth - 1)]
    except PermissionError:  # such as lost+found
        return []
    return list({path.resolve(): path for path in found}.values())


def only_copy(title: str, folders: list[Path]) -> Path | None:
    if len(folders) > 1:
        raise InputError(
            f"{title} is there more than once: {some(folders)}. Give --data a folder that holds "
            "one, or links to the sets that you mean."
        )
    return folders[0] if folders else None


def is_named(folder: Path, name: str) -> bool:
    """Whether it, or the folder around it, says which set it is."""
    return any(re.search(f"{name}(?!p)", part.lower()) for part in folder.parts[-2:])


def child(folder: Path, *names: str) -> Path:
    """In any case: SBI spells YouTube-real otherwise."""
    for name in names:
        if not (path := folder / name).exists():
            path = next((p for p in children(folder) if p.name.lower() == name.lower()), path)
        folder = path
    return folder


def videos_in(folder: Path) -> list[Path]:
    """Its own, or else those of its videos/."""
    for place in (folder, folder / "videos"):
        if videos := [path for path in children(place) if path.suffix.lower() in VIDEO_SUFFIXES]:
            return videos
    return []


def video_at(folder: Path, name: str) -> Path | None:
    """By its makers' path, which may have gained videos/ after its first folder."""
    *folders, file = typed_name(name).split("/")
    first = child(folder, *folders[:1])
    places = (first.joinpath(extra, *folders[1:], file) for extra in ("", "videos"))
    return next((path for path in places if path.is_file()), None)


def entries_of(path: Path) -> dict[str, dict[str, Any]]:
    """A JSON object of objects."""
    try:
        entries = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON: {error}") from None
    if not isinstance(entries, dict) or not all(isinstance(e, dict) for e in entries.values()):
        raise InputError(f"{path}: expected an object with an object for each name")
    return entries


def word_label(entry: Mapping[str, Any], path: Path, name: str) -> bool:
    """Whether it is fake."""
    if (label := str(entry.get("label")).lower()) not in ("real", "fake"):
        raise InputError(f"{path}: the label of {name} is {label}, not real or fake")
    return label == "fake"
