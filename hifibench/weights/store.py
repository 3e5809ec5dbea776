"""The weights folder: `<name>/<hash of the set>/` holds files, and `<name>/current` names a set."""

import hashlib
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from ..cache.plugins import named_files
from ..cache.store import Cache
from ..core.errors import InputError
from ..core.files import scratch_name, weights_root, write_whole
from ..core.hashing import key_of
from .catalogue import Weighted
from .onnx_files import external_data, with_external_data


def locate(part: Weighted) -> list[Path] | None:
    """The files that this plug-in will load, or None if they have yet to be fetched or added."""
    if part.files or part.weights is None:
        return part.own_files()
    if (folder := stored_folder(part.kind)) is not None:
        return sorted(file for file in folder.rglob("*") if file.is_file())
    bundled = [name.split("/", 1) for name in part.weights.bundled]
    return [Path(str(distribution(name).locate_file(path))) for name, path in bundled] or None


def stored_folder(name: str) -> Path | None:
    pointer = weights_root() / name / "current"
    if not pointer.is_file():
        return None
    folder = pointer.parent / pointer.read_text().strip()
    return folder if folder.is_dir() else None


def verified_digests(part: Weighted, cache: Cache) -> list[str]:
    """The SHA-256 of each file, once sure that the store's copies are as they were added."""
    digests = sorted(cache.digest(file) for file in with_external_data(locate(part) or ()))
    folder = None if part.files else stored_folder(part.kind)
    if folder is not None and folder.name != key_of(digests):
        raise InputError(
            f"{folder}: these files have changed since they were stored. "
            f"Add {part.kind} again, or delete that folder and fetch it."
        )
    return digests


def is_official(part: Weighted, digests: Sequence[str]) -> bool:
    """Whether each file has a hash of the maker's, or came from the maker's address."""
    record = weights_root() / part.kind / "fetched"
    fetched = record.read_text().split() if record.is_file() else []
    entry = part.weights
    return entry is None or all(entry.is_official(d) or d in fetched for d in digests)


def record_fetched(name: str, digests: Sequence[str]) -> None:
    with (weights_root() / name / "fetched").open("a") as record:
        record.writelines(f"{digest}\n" for digest in digests)


def fingerprint(part: Weighted, cache: Cache) -> dict[str, Any]:
    """The plug-in's description, with its files' content in place of their paths."""
    settings = {key: value for key, value in part.describe().items() if key != "files"}
    return {
        **settings,
        **named_files(part, cache, signed=True),
        "weights": verified_digests(part, cache),
    }


def add(name: str, files: Sequence[Path]) -> None:
    """Copy files into the store."""
    if len({file.name for file in files}) < len(files):
        raise InputError("two of the files have the same name")
    with storing(name) as folder:
        for file in files:
            data = external_data(file) if file.suffix.lower() == ".onnx" else {}
            for inner, origin in {file.name: file, **data}.items():
                (folder / inner).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(origin, folder / inner)


@contextmanager
def storing(name: str) -> Iterator[Path]:
    """Yield an empty folder whose files replace the current set, in one step, on success."""
    home = weights_root() / name
    scratch = home / scratch_name()
    scratch.mkdir(parents=True)
    try:
        yield scratch
        key = _content_key(scratch)
        if (home / key).exists() and _content_key(home / key) != key:
            shutil.rmtree(home / key)  # damaged since it was stored
        if not (home / key).exists():
            scratch.rename(home / key)
        write_whole(home / "current", key.encode())
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _content_key(folder: Path) -> str:
    return key_of(sorted(sha256(file) for file in folder.rglob("*") if file.is_file()))


_PLACEHOLDERS: Mapping[bytes, str] = {
    b"<!doctype html": "a web page, probably a sign-in or error page. Download it in a browser",
    b"<html": "a web page, probably a sign-in or error page. Download it in a browser",
    b"version https://git-lfs": "a Git LFS pointer. Run `git lfs pull` to get the real file",
}


def refuse_placeholder(file: Path) -> None:
    """Name what a failed download usually leaves in a file's place."""
    with file.open("rb") as stream:
        start = stream.read(256).lstrip().lower()
    if not start:
        raise InputError(f"{file}: the file is empty")
    for mark, meaning in _PLACEHOLDERS.items():
        if start.startswith(mark):
            raise InputError(f"{file}: this is {meaning}.")


def sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
