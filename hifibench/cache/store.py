"""The cache folder: one shelf for each way of computing something."""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, BinaryIO

from ..core.errors import InputError
from ..core.files import cache_root
from ..core.hashing import key_of
from ..core.libraries import library_versions
from .shelf import Shelf

# File times are coarse, so a file changed this recently could change again unnoticed.
_SETTLED_SECONDS = 2


class Cache(AbstractContextManager["Cache"]):
    """Shelves by purpose. Leaving the `with` block saves what is new, also after an error."""

    def __init__(self) -> None:
        self.root = cache_root()
        self.shelves: dict[str, Shelf] = {}
        self._digests: dict[tuple[Path, str], str] = {}
        self._states: dict[Path, tuple[int, ...] | None] = {}  # of files, when they were hashed
        self._weights: set[Path] = set()
        self._lock = threading.Lock()

    def shelf(self, purpose: str, *decided_by: Any, lasting: bool = True) -> Shelf:
        """The shelf of values that were computed in the way that `decided_by` describes, with
        today's libraries."""
        return self.shelf_named(f"{purpose}/{key_of(library_versions(), *decided_by)}", lasting)

    def shelf_named(self, name: str, lasting: bool = True) -> Shelf:
        with self._lock:
            if name not in self.shelves:
                self.shelves[name] = Shelf(self.root / "shelves" / name if lasting else None)
            return self.shelves[name]

    def digest(self, file: Path) -> str:
        """The SHA-256 of a file of weights, or of any other that is loaded whole."""
        self._weights.add(file)
        return self.media_digest(file, "", lambda: file.open("rb"))

    def media_digest(self, file: Path, member: str, open_: Callable[[], BinaryIO]) -> str:
        """The SHA-256 of a file or an archive's member, remembered while the file stays as is."""
        if (file, member) not in self._digests:
            self._states.setdefault(file, None)
            self._digests[file, member] = self._digest(file, member, open_)
        return self._digests[file, member]

    def check_unchanged(self, file: Path | None = None) -> None:
        """Call after reading a hashed file or, without one, after loading weights. Otherwise what
        was read would be cached under the hash of other content."""
        for path in [file] if file else list(self._weights):
            try:
                state = _state(path.stat())
            except (FileNotFoundError, PermissionError):
                state = None
            if state != self._states.get(path, state):
                raise InputError(f"{path} changed during the run; run the command again")

    def _digest(self, file: Path, member: str, open_: Callable[[], Any]) -> str:
        stat = file.stat()
        self._states[file] = self._states[file] or _state(stat)
        key = ascii((str(file), member, stat.st_ino, *_state(stat)))
        shelf = self.shelf_named("digests/sha256")
        if known := shelf.get(key):
            return known.hex()
        with open_() as stream:
            digest = hashlib.file_digest(stream, "sha256")
        if time.time() - stat.st_ctime > _SETTLED_SECONDS:
            shelf.put(key, digest.digest())
        return digest.hexdigest()

    def flush(self) -> None:
        for shelf in list(self.shelves.values()):
            shelf.flush()

    def __exit__(self, *_: object) -> None:
        self.flush()


def _state(stat: os.stat_result) -> tuple[int, ...]:
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def cached_files() -> Iterator[tuple[str, Path, os.stat_result]]:
    """Each file that hifibench has put in the cache, with its purpose."""
    for file in sorted((cache_root() / "shelves").glob("*/*/*")):
        yield file.parent.parent.name, file, file.stat()


def prune(unused_days: float) -> tuple[int, int]:
    """Delete the files not used for so long, and return their count and total size."""
    cutoff = time.time() - unused_days * 86_400
    stale = [(file, stat.st_size) for _, file, stat in cached_files() if stat.st_mtime <= cutoff]
    for file, _ in stale:
        file.unlink(missing_ok=True)
    return len(stale), sum(size for _, size in stale)
