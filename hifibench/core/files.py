"""Writing files whole, and listing them without operating-system litter."""

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}


def cache_root() -> Path:
    return Path(os.environ.get("HIFIBENCH_CACHE") or user_cache_path("hifibench")).expanduser()


def weights_root() -> Path:
    default = user_data_path("hifibench") / "weights"
    return Path(os.environ.get("HIFIBENCH_WEIGHTS") or default).expanduser()


def scratch_name() -> str:
    return f".partial-{uuid.uuid4().hex}"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path`, in one step, if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(scratch_name() + path.suffix)
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):  # which come without a file's name
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def is_litter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _LITTER


def children(folder: Path) -> list[Path]:
    """A folder's entries, sorted by name; none if it is not a folder."""
    names = sorted(os.listdir(folder)) if folder.is_dir() else []  # noqa: PTH208
    return [folder / name for name in names if not is_litter(name)]


def walk(folder: Path, around: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The files at any depth, sorted by name. Links are followed unless they lead back."""
    if (real := folder.resolve()) in around:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not is_litter(entry.name):
            path = folder / entry.name
            yield from walk(path, around | {real}) if entry.is_dir() else [path]
