"""The cache folder: one table for each way of computing something."""

import hashlib
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, BinaryIO

from ..core.errors import InputError
from ..core.files import cache_root
from ..core.hashing import key_of
from .table import CacheTable

# File times are coarse, so a file changed this recently could change again unnoticed.
_SETTLED_SECONDS = 2


class Cache(AbstractContextManager["Cache"]):
    """Tables by purpose. Leaving the `with` block saves what is new, also after an error.

    A cache that is not `lasting` starts empty, in a temporary folder that is then deleted.
    """

    def __init__(self, lasting: bool = True) -> None:
        self.root = cache_root() if lasting else Path(tempfile.mkdtemp(prefix="hifibench-"))
        self.tables: dict[str, CacheTable] = {}
        self._lasting = lasting
        self._digests: dict[str, str] = {}
        self._states: dict[str, int | None] = {}  # of files, when they were hashed
        self._weights: set[Path] = set()
        self._lock = threading.Lock()

    def table(self, purpose: str, *decided_by: Any, lasting: bool = True) -> CacheTable:
        """The table of values that were computed in the way that `decided_by` describes."""
        return self.table_named(f"{purpose}/{key_of(*decided_by)}", lasting)

    def table_named(self, name: str, lasting: bool = True) -> CacheTable:
        with self._lock:
            if name not in self.tables:
                self.tables[name] = CacheTable(self.root / "tables" / name if lasting else None)
            return self.tables[name]

    def digest(self, file: Path) -> str:
        """The SHA-256 of a file of weights, or of any other that is loaded whole."""
        self._weights.add(file)
        return self.media_digest(file)

    def media_digest(
        self, file: Path, member: str = "", open_: Callable[[], BinaryIO] | None = None
    ) -> str:
        """The SHA-256 of a file or an archive's member, remembered while the file stays as is."""
        if digest := self.known_digest(file, member):
            return digest
        stat = file.stat()
        stream: Any = open_() if open_ else file.open("rb")
        with stream:
            found = hashlib.file_digest(stream, "sha256")
        if time.time() - stat.st_ctime > _SETTLED_SECONDS:
            self.table_named("digests/sha256").put(_stamp(file, member, stat), found.digest())
        return self._digests.setdefault(_name(file, member), found.hexdigest())

    def known_digest(self, file: Path, member: str = "") -> str | None:
        """Without reading the file."""
        if (name := _name(file, member)) not in self._digests:
            self._states.setdefault(str(file), None)
            stat = file.stat()
            self._states[str(file)] = self._states[str(file)] or _state(stat)
            if known := self.table_named("digests/sha256").get(_stamp(file, member, stat)):
                self._digests[name] = known.hex()
        return self._digests.get(name)

    def check_unchanged(self, file: Path | None = None) -> None:
        """Call after reading a hashed file or, without one, after loading weights. Otherwise what
        was read would be cached under the hash of other content."""
        for path in [file] if file else list(self._weights):
            try:
                state = _state(path.stat())
            except FileNotFoundError, PermissionError:
                state = None
            if state != self._states.get(str(path), state):
                raise InputError(f"{path} changed during the run; run the command again")

    def flush(self) -> None:
        for table in list(self.tables.values()):
            table.flush()

    def __exit__(self, *_: object) -> None:
        if self._lasting:
            self.flush()
        else:
            shutil.rmtree(self.root, ignore_errors=True)


def _name(file: Path, member: str) -> str:
    return f"{file}\0{member}" if member else str(file)


def _stamp(file: Path, member: str, stat: os.stat_result) -> str:
    return ascii((str(file), member, stat.st_ino, _state(stat)))


def _state(stat: os.stat_result) -> int:
    return stat.st_size << 128 | stat.st_mtime_ns % 2**64 << 64 | stat.st_ctime_ns


def cached_files() -> Iterator[tuple[str, Path, os.stat_result]]:
    """Each file that hifibench has put in the cache, with its purpose."""
    for file in sorted((cache_root() / "tables").glob("*/*/*")):
        yield file.parent.parent.name, file, file.stat()


def prune(unused_days: float) -> tuple[int, int]:
    """Delete the files not used for so long, and return their count and total size."""
    cutoff = time.time() - unused_days * 86_400
    stale = [(file, stat.st_size) for _, file, stat in cached_files() if stat.st_mtime <= cutoff]
    for file, _ in stale:
        file.unlink(missing_ok=True)
    return len(stale), sum(size for _, size in stale)
