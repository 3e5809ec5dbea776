"""Where a frame is, and what identifies its content."""

import io
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache as remember
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from ..cache.code import code_key
from ..cache.store import Cache
from ..core.devices import cores
from ..core.progress import progress
from ..core.workers import Workers
from .containers import VIDEO_SUFFIXES
from .failures import Unreadable
from .images import PICTURE_SUFFIXES, looks_like_picture
from .videos import Length, count_frames

DECODER_VERSION = 2
MAX_MEMBER_BYTES = 2 << 30


@dataclass(frozen=True, slots=True)
class MediaFile:
    """An image or video, on disk or inside a zip."""

    path: Path
    member: str = ""

    def __hash__(self) -> int:
        return hash(str(self))  # a path hashes its parts, and then keeps them

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def is_video(self) -> bool:
        name = self.member or self.path.name
        suffix = name[name.rfind(".") :].lower()
        if self.member or suffix in PICTURE_SUFFIXES or suffix in VIDEO_SUFFIXES:
            return suffix in VIDEO_SUFFIXES
        return self.path.is_file() and not looks_like_picture(self.path)

    def open(self) -> BinaryIO:
        if not self.member:
            return self.path.open("rb")
        try:
            archive = open_archive(self.path)
            if archive.getinfo(self.member).file_size > MAX_MEMBER_BYTES:
                raise Unreadable(f"unpacks past the limit of {MAX_MEMBER_BYTES:,} bytes")
            return io.BytesIO(archive.read(self.member))
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise Unreadable(str(error)) from None

    def digest(self, cache: Cache) -> str | None:
        """The SHA-256 of the content, or None if it cannot be opened."""
        try:
            return cache.media_digest(self.path, self.member, self.open)
        except Unreadable, FileNotFoundError, PermissionError, IsADirectoryError:
            return None

    def length(self, cache: Cache) -> Length:
        table, digest = cache.table("lengths", decoder_key()), self.digest(cache)
        if digest is None:
            raise Unreadable("cannot be opened")
        if (known := table.get(digest)) is None:
            known = b"%d %d" % count_frames(self.open)
            cache.check_unchanged(self.path)
            table.put(digest, known)
        frames, whole = map(int, known.split())
        return Length(frames, bool(whole))


@dataclass(frozen=True, slots=True)
class Frame:
    """An image or a frame of a video. `index` counts from zero; an extracted frame keeps it."""

    file: MediaFile
    index: int | None = None

    def __str__(self) -> str:
        return str(self.file) if self.index is None else f"{self.file}, frame {self.index}"

    @property
    def order(self) -> tuple[int, int, str]:
        """Sorts the frames of a clip by their index, or else by their numbered names."""
        return self.index or 0, len(str(self.file)), str(self.file)

    def content(self, cache: Cache) -> str:
        """A key that is equal for equal content, wherever the file lies."""
        return f"{self.file.digest(cache)}:{self.index if self.file.is_video else None}"


@remember
def decoder_key() -> str:
    return code_key("hifibench.media.reader")


def hash_files(files: Iterable[MediaFile], cache: Cache) -> None:
    """On every core, so that their digests are then known."""
    unknown = []
    for file in dict.fromkeys(files):
        with suppress(OSError):  # such a file has no digest
            if not cache.known_digest(file.path, file.member):
                unknown.append(file)
    parts = [unknown[start : start + 16] for start in range(0, len(unknown), 16)]
    with Workers(cores()) as workers, progress("Hashing", len(unknown), unit="file") as bar:
        for digests in workers.map(lambda part: [file.digest(cache) for file in part], parts):
            bar.update(len(digests))


def count_lengths(videos: Iterable[MediaFile], cache: Cache) -> None:
    """On every core, so that their lengths are then known."""

    def count(video: MediaFile) -> None:
        with suppress(Unreadable):  # which whoever needs the length will be told
            video.length(cache)

    table = cache.table("lengths", decoder_key())
    unknown = [video for video in dict.fromkeys(videos) if (video.digest(cache) or "") not in table]
    with (
        Workers(cores()) as workers,
        progress("Counting frames", len(unknown), unit="video") as bar,
    ):
        for _ in workers.map(count, unknown):
            bar.update()


def open_archive(path: Path) -> zipfile.ZipFile:
    stat = path.stat()
    return _archive(path, stat.st_ino, stat.st_size, stat.st_ctime_ns)


@lru_cache(maxsize=64)
def _archive(path: Path, *_unchanged: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)
