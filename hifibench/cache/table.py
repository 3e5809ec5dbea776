"""A key-value store of immutable shards, safe under kill -9, between processes and on NFS."""

import hashlib
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..core.arrays import Array
from ..core.files import write_whole
from ..core.progress import log

SHARD_BYTES = 16 << 20
SHARD_SECONDS = 60  # the most work that a killed run loses
SUFFIX = ".arrow"
_KEY = np.dtype("S16")
_ENTRY_BYTES = 200  # what a pending entry takes besides its value


class CacheTable:
    """Bytes by key. Each shard is named by its own hash, so damage is seen before it is used.

    A table without a folder lasts only as long as the process.
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.written: list[str] = []  # the names of the shards that this process has made
        self._shards: list[_Shard] = []
        self._index: tuple[Array, Array, Array] | None = None  # sorted keys, their shards and rows
        self._pending: dict[bytes, bytes] = {}
        self._pending_bytes = 0
        self._flushed_at = time.monotonic()
        self._lock = threading.RLock()
        for path in sorted(folder.glob(f"[!.]*{SUFFIX}")) if folder else ():
            self._add(path)

    def __contains__(self, key: str) -> bool:
        with self._lock:
            return (hashed := _hashed(key)) in self._pending or any(self._places(hashed))

    def get(self, key: str) -> bytes | None:
        with self._lock:
            if (hashed := _hashed(key)) in self._pending:
                return self._pending[hashed]
            return next((shard.value(row) for shard, row in self._places(hashed)), None)

    def get_all(self, keys: Sequence[str]) -> list[bytes]:
        """The values of keys that are known to be there."""
        values = [self.get(key) for key in keys]
        if None in values:
            raise OSError(f"{self.folder} was emptied during the run; run the command again")
        return [value for value in values if value is not None]

    def put(self, key: str, value: bytes) -> None:
        with self._lock:
            self._pending[_hashed(key)] = value
            self._pending_bytes += len(value) + _ENTRY_BYTES
            overdue = time.monotonic() - self._flushed_at > SHARD_SECONDS
            if overdue or self._pending_bytes > SHARD_BYTES:
                self.flush()

    def put_file(self, key: str, content: bytes) -> None:
        """A large value, which a library will read by its path."""
        if self.folder:
            name = hashlib.sha256(content).hexdigest() + ".bin"
            write_whole(self.folder / name, content)
            self.put(key, name.encode())
            self.flush()

    def get_file(self, key: str) -> Path | None:
        name = self.get(key)
        if not (self.folder and name and _is_intact(path := self.folder / name.decode())):
            return None
        with suppress(OSError):
            os.utime(path)
        return path

    def flush(self) -> None:
        with self._lock:
            if self.folder is None or not self._pending:
                return
            columns = {
                "key": pa.array(self._pending, pa.binary(_KEY.itemsize)),
                "value": pa.array(self._pending.values(), pa.large_binary()),
            }
            batch, sink = pa.record_batch(columns), pa.BufferOutputStream()
            with pa.ipc.new_file(sink, batch.schema) as writer:
                writer.write(batch)
            self.adopt(sink.getvalue().to_pybytes())
            self._pending, self._pending_bytes = {}, 0
            self._flushed_at = time.monotonic()

    def adopt(self, content: bytes) -> None:
        """Store and index a finished shard."""
        assert self.folder is not None
        path = self.folder / (hashlib.sha256(content).hexdigest() + SUFFIX)
        write_whole(path, content)
        self.written.append(path.name)
        self._add(path, intact=True)

    def content(self, name: str) -> bytes:
        assert self.folder is not None
        return (self.folder / name).read_bytes()

    def reach(self, name: str) -> bool:
        """Take in a shard that another process wrote, if it can be seen whole from here."""
        assert self.folder is not None
        if intact := _is_intact(self.folder / name, discard=False):
            self._add(self.folder / name, intact=True)
        return intact

    def _add(self, path: Path, intact: bool | None = None) -> None:
        try:
            self._shards.append(_Shard(path, intact))
        except pa.ArrowException, OSError, KeyError, ValueError, TypeError:
            _is_intact(path)  # which deletes it only if its content is at fault
        self._index = None

    def _places(self, key: bytes) -> Iterator[tuple[_Shard, int]]:
        if not self._shards:
            return
        if self._index is None:
            counts = [len(shard.keys) for shard in self._shards]
            order = (keys := np.concatenate([shard.keys for shard in self._shards])).argsort()
            shards = np.arange(len(counts), dtype=np.int32).repeat(counts)
            rows = np.concatenate([np.arange(count, dtype=np.int32) for count in counts])
            self._index = keys[order], shards[order], rows[order]
        keys, shards, rows = self._index
        for at in range(keys.searchsorted(key), keys.searchsorted(key, "right")):
            if (shard := self._shards[shards[at]]).is_intact():
                yield shard, int(rows[at])


class _Shard:
    """Its keys are indexed at once. It is verified when the first value is wanted."""

    def __init__(self, path: Path, intact: bool | None) -> None:
        self._path, self._intact = path, intact
        self.keys, self._values = _columns(path)

    def is_intact(self) -> bool:
        if self._intact is None:
            self._intact = False
            with suppress(FileNotFoundError):
                if _is_intact(self._path):  # but it may have replaced the file that was indexed
                    keys, self._values = _columns(self._path)
                    self._intact = np.array_equal(keys, self.keys)
            with suppress(OSError):
                os.utime(self._path)  # pruning goes by last use
        return self._intact

    def value(self, row: int) -> bytes:
        return bytes(self._values[row].as_py())


def _columns(shard: Path) -> tuple[Array, pa.Array]:
    with pa.memory_map(str(shard)) as file:
        batch = pa.ipc.open_file(file).get_batch(0)
    batch.validate()
    return np.frombuffer(batch["key"].buffers()[1], _KEY, len(batch)), batch["value"]


def _hashed(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()[: _KEY.itemsize]


def _is_intact(shard: Path, discard: bool = True) -> bool:
    try:
        with shard.open("rb") as file:
            intact = hashlib.file_digest(file, "sha256").hexdigest() == shard.stem
    except FileNotFoundError, PermissionError:
        return False
    if discard and not intact:
        log.warning("The cache shard %s is damaged; its contents will be computed again.", shard)
        with suppress(OSError):
            shard.unlink()
    return intact
