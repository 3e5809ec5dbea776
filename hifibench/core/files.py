"""Writing files whole, and listing them without operating-system litter."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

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
    finally:
        scratch.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def is_litter(relative: PurePath) -> bool:
    return any(part.startswith(".") or part.lower() in _LITTER for part in relative.parts)


def children(folder: Path) -> list[Path]:
    """A folder's entries, sorted by name; none if it is not a folder."""
    names = sorted(os.listdir(folder)) if folder.is_dir() else []  # noqa: PTH208
    return [folder / name for name in names if not is_litter(PurePath(name))]
