"""The folders of FaceForensics++, as its own scripts lay them out and as Kaggle's copy has them."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from ..cache.store import Cache
from ..core.errors import InputError, some
from ..core.files import children
from ..media.containers import VIDEO_SUFFIXES
from ..media.failures import Unreadable
from ..media.frames import Frame, MediaFile
from ..media.videos import Length
from .folder import images_in

type Compression = Literal["raw", "c23", "c40"]
REENCODED = "_h264"  # ends the names of the videos on HifiFace's page

_LEVELS = {"raw": ("raw", "c0"), "c23": ("c23",), "c40": ("c40",)}
_ORIGINALS, _FAKES = "original_sequences", "manipulated_sequences"
_FLAT_ORIGINALS = ("original", "real")  # Kaggle's name, and what its users rename it to
_RELEASED_AS = {"HifiFace": "FF++_HifiFace"}
_DEEPEST_ROOT = 3


@dataclass(frozen=True)
class Original:
    """A real video, or the folder of its extracted frames."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    def length(self, cache: Cache) -> Length:
        if self._images:
            return Length(len(self._images), True)
        try:
            if (length := MediaFile(self.path).length(cache)).frames:
                return length
            raise Unreadable("it has no frames")
        except Unreadable as error:
            raise InputError(
                f"{self.path}: {error}. Its length decides the pairs: replace or remove it."
            ) from None

    def frame(self, index: int) -> Frame:
        return Frame(MediaFile(self._images[index] if self._images else self.path), index)

    @cached_property
    def _images(self) -> list[Path]:
        images = sorted((int(i.stem), i) for i in images_in(self.path) if i.stem.isdecimal())
        numbers = [number for number, _ in images]
        # The extraction script counts from 0 with OpenCV, and from 1 with FFmpeg.
        if numbers and numbers not in (list(range(n, n + len(images))) for n in (0, 1)):
            raise InputError(
                f"{self.path}: needs every frame once, numbered without gaps from 0 or 1"
            )
        return [image for _, image in images]


@dataclass(frozen=True)
class Tree:
    root: Path  # holds the folder of originals
    given: Path  # what the user named: the root, or a folder around it or in it

    @classmethod
    def find(cls, given: Path) -> Tree:
        level = [given]
        for _ in range(_DEEPEST_ROOT + 1):
            if len(roots := list(filter(_is_root, level))) > 1:
                raise InputError(
                    f"{given} holds several copies of FaceForensics++: {some(roots)}; "
                    "choose one with --data DIR"
                )
            if roots:
                return cls(roots[0], given)
            level = [child for folder in level for child in children(folder) if child.is_dir()]
        for folder in given.parents:
            inner = given.relative_to(folder).parts[0]
            if inner in (_ORIGINALS, _FAKES, *_FLAT_ORIGINALS) and _is_root(folder):
                return cls(folder, given)
        raise InputError(
            f"{given} has no {_ORIGINALS}/ and no original/ of videos such as 000.mp4; "
            "give FaceForensics++'s root with --data DIR"
        )

    @property
    def tops(self) -> list[Path]:
        """The root, and the folders around it up to the given one. Extras lie in any of them."""
        return [self.root, *(top for top in self.root.parents if top.is_relative_to(self.given))]

    def originals(self, compression: str) -> dict[str, Original]:
        if found := self._originals(compression):
            return found
        if others := [name for name in _LEVELS if self._originals(name)]:
            raise InputError(
                f"{self.root} has no originals at {compression}; the tree has {others[0]}: "
                f"--set dataset.compression={others[0]}. Kaggle's layout has it only in the root's "
                "name, such as FaceForensics++_C40."
            )
        _refuse_crops(self.root / _ORIGINALS / "youtube")
        raise InputError(
            f"no originals in {self.root / _ORIGINALS / 'youtube' / compression / 'videos'}"
        )

    def fakes(self, method: str, compression: str) -> Path | None:
        """The folder of a method's videos or extracted frames, if the tree has one."""
        # A folder that is merely called HifiFace may be a clone of the authors' repository.
        released = [home / _RELEASED_AS.get(method, method) for home in self._homes()]
        inside = [self.root / _FAKES / method]
        own = [
            home / method for home in self._homes() if any(map(_fake_name, children(home / method)))
        ]
        for folder in inside + released + own:
            if places := _compressed(folder, compression):
                return places[0]
            levels = [name for names in _LEVELS.values() for name in names]
            if any((folder / name).is_dir() for name in (*levels, "masks")):
                _refuse_crops(folder, compression)
            elif children(folder) and compression == self._unstated_compression(folder):
                return folder
        return None

    def fake_names(self) -> set[str]:
        """Every AAA_BBB that any method has, at any compression."""
        methods = [folder for home in self._homes() for folder in children(home)]
        return {
            name
            for method in methods
            for folder in (method, *(f for level in _LEVELS for f in _compressed(method, level)))
            for path in children(folder)
            if (name := _fake_name(path))
        }

    def is_encoded_alike(self, fakes: Path) -> bool:
        """Whether these fakes were encoded as the originals were."""
        return fakes.name in ("videos", "images") or (
            not (self.root / _ORIGINALS).is_dir() and not _is_released(fakes)
        )

    def _homes(self) -> list[Path]:
        return [self.root / _FAKES, self.root / "fake", *self.tops]

    def _unstated_compression(self, folder: Path) -> str:
        """Kaggle's copies name it in a folder at or just above the root, and else it is c23,
        as it is for videos that were released on their own."""
        if not _is_released(folder) and not (self.root / _ORIGINALS).is_dir():
            for top in (self.root, *self.root.parents)[:_DEEPEST_ROOT]:
                name = top.name.lower()
                levels = "c23|c40|c0|raw" if re.search(r"ff|forensics", name) else "c23|c40"
                if named := re.search(rf"(?<![a-z0-9])({levels})$", name):
                    return named[1].replace("c0", "raw")
        return "c23"

    def _originals(self, compression: str) -> dict[str, Original]:
        official = self.root / _ORIGINALS
        folders = _compressed(official / "youtube", compression) + _compressed(
            official, compression
        )
        if not official.is_dir() and compression == self._unstated_compression(self.root):
            folders = [self.root / name for name in _FLAT_ORIGINALS]
        paths = [path for folder in folders for path in _numbered(folder)]
        return {path.stem: Original(path) for path in reversed(paths)}


def refuse_deepfakebench(folder: Path) -> None:
    """Its `frames/` lies beside `landmarks/`."""
    if (folder / "frames").is_dir() and (folder / "landmarks").is_dir():
        raise InputError(_crops_message(folder / "frames"))


def _refuse_crops(folder: Path, *compressions: str) -> None:
    for level in (name for known in compressions or _LEVELS for name in _LEVELS[known]):
        if children(frames := folder / level / "frames"):
            raise InputError(_crops_message(frames))


def _crops_message(frames: Path) -> str:
    return (
        f"{frames} is where DeepfakeBench keeps aligned face crops, each video sampled and aligned "
        "on its own. They cannot be scored as whole frames: get the videos. If these are whole "
        "frames that you extracted, rename the folder to images."
    )


def _is_root(folder: Path) -> bool:
    return (folder / _ORIGINALS).is_dir() or any(_numbered(folder / n) for n in _FLAT_ORIGINALS)


def _is_released(folder: Path) -> bool:
    return folder.name in (*_RELEASED_AS, *_RELEASED_AS.values())


def _is_clip(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES or path.is_dir()


def _fake_name(path: Path) -> str | None:
    name = path.stem.removesuffix(REENCODED)
    return name if re.fullmatch(r"(\d{3})_(?!\1)\d{3}", name) and _is_clip(path) else None


def _numbered(folder: Path) -> list[Path]:
    return [p for p in children(folder) if re.fullmatch(r"\d{3}", p.stem) and _is_clip(p)]


def _compressed(folder: Path, compression: str) -> list[Path]:
    """The subfolders that exist at this compression, videos before extracted frames."""
    places = [
        folder / name / form for form in ("videos", "images") for name in _LEVELS[compression]
    ]
    return [place for place in places if children(place)]
