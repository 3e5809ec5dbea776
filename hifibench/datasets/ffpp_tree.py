"""The folders of FaceForensics++, as its download and extraction scripts lay them out."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias

from ..cache.store import Cache
from ..core.errors import InputError, some
from ..core.files import children
from ..media.failures import Unreadable
from ..media.frames import Frame, MediaFile
from ..media.videos import Length
from .folder import images_in

Compression: TypeAlias = Literal["raw", "c23", "c40"]
COMPRESSION_FOLDERS = {"raw": ("raw", "c0"), "c23": ("c23",), "c40": ("c40",)}

_ORIGINALS = "original_sequences"
FAKES = "manipulated_sequences"


@dataclass(frozen=True)
class Original:
    """A real video, or the folder of its extracted frames."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    def length(self, cache: Cache) -> Length:
        if self._images:
            return Length(len(self._images), 0)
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


def find_root(given: Path) -> Path:
    """The folder that holds `original_sequences`: this one, one around it, or the one inside."""
    inside = [child for child in children(given) if (child / _ORIGINALS).is_dir()]
    around = [
        folder
        for folder in given.parents
        if {_ORIGINALS, FAKES} & {*given.relative_to(folder).parts[:1]}
    ]
    if (given / _ORIGINALS).is_dir():
        return given
    if len(found := inside or around) != 1:
        choices = f", but several folders in it do: {some(found)}" if found else ""
        raise InputError(
            f"{given} has no {_ORIGINALS}/{choices}; give FaceForensics++'s root with --data DIR"
        )
    return found[0]


def compressed(folder: Path, compression: str) -> list[Path]:
    """The subfolders that exist at this compression, videos before extracted frames."""
    places = [
        folder / name / form
        for form in ("videos", "images")
        for name in COMPRESSION_FOLDERS[compression]
    ]
    return [place for place in places if children(place)]


def originals(root: Path, compression: str) -> dict[str, Original]:
    found = _originals(root, compression)
    if not found:
        others = [name for name in COMPRESSION_FOLDERS if _originals(root, name)]
        hint = (
            f"; the tree has {others[0]}: --set dataset.compression={others[0]}" if others else ""
        )
        raise InputError(
            f"no originals in {root / _ORIGINALS / 'youtube' / compression / 'videos'}{hint}"
        )
    return found


def _originals(root: Path, compression: str) -> dict[str, Original]:
    found: dict[str, Original] = {}
    for parent in (root / _ORIGINALS / "youtube", root / _ORIGINALS):
        for folder in compressed(parent, compression):
            for path in children(folder):
                if re.fullmatch(r"\d{3}", path.stem) and (
                    MediaFile(path).is_video or path.is_dir()
                ):
                    found.setdefault(path.stem, Original(path))
    return found


def fake_names(root: Path) -> set[str]:
    """Every AAA_BBB that any method has, at any compression."""
    return {
        path.stem
        for method in children(root / FAKES)
        for folder in (
            method,
            *(f for name in COMPRESSION_FOLDERS for f in compressed(method, name)),
        )
        for path in children(folder)
        if re.fullmatch(r"(\d{3})_(?!\1)\d{3}", path.stem)
    }
