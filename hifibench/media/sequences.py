"""All frames of the video, or of the numbered pictures, that one frame is from."""

import re
from pathlib import Path, PurePosixPath

from ..cache.store import Cache
from ..core.errors import InputError, some
from ..core.files import children
from .frames import Frame, MediaFile, open_archive
from .images import PICTURE_SUFFIXES

_NUMBERED = re.compile(r"(.*?)([0-9]+)(\.[^./]+)")


def sequence_of(frame: Frame, cache: Cache) -> tuple[list[Frame], int]:
    """The frames in their order, and this one's place, which may be past a video's end."""
    file = frame.file
    if file.is_video:
        return [Frame(file, n) for n in range(file.length(cache).frames)], frame.index or 0
    if not (own := _NUMBERED.fullmatch(file.member or file.path.name)):
        return [frame], 0
    if file.member:
        named = {name: MediaFile(file.path, name) for name in open_archive(file.path).namelist()}
    else:
        named = {path.name: MediaFile(path) for path in file.path.parent.iterdir()}
    numbered = {
        int(match[2]): other
        for name, other in named.items()
        if (match := _NUMBERED.fullmatch(name)) and match.group(1, 3) == own.group(1, 3)
    }
    files = [numbered[number] for number in sorted(numbered)]
    return [Frame(other, frame.index) for other in files], sorted(numbered).index(int(own[2]))


def frames_in(folder: Path) -> list[Frame]:
    """A folder's numbered pictures as one clip, whose frames count from zero."""
    pictures = [path for path in children(folder) if path.suffix.lower() in PICTURE_SUFFIXES]
    names = [_NUMBERED.fullmatch(path.name) for path in pictures]
    numbered = {int(name[2]): path for name, path in zip(names, pictures, strict=True) if name}
    if not pictures or len(numbered) < len(pictures) or len({n[1] for n in names if n}) > 1:
        raise InputError(
            f"{folder}: a clip's folder must hold one series of numbered pictures, such as "
            f"0000.png; it holds {some(path.name for path in pictures) or 'no pictures'}"
        )
    first = min(numbered)
    if gap := next((n for n in range(first, first + len(numbered)) if n not in numbered), None):
        raise InputError(f"{folder}: a clip's frames must be consecutive, but {gap} is missing")
    return [Frame(MediaFile(numbered[first + n]), n) for n in range(len(numbered))]


def is_named_after(file: MediaFile, video: str) -> bool:
    place = PurePosixPath(file.member) if file.member else file.path
    return place.name.startswith(f"{video}_") or video in (place.stem, place.parent.name)
