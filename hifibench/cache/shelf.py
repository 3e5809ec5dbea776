"""A key-value store of immutable shards, safe under kill -9, between processes and on NFS."""

import hashlib
import os
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from ..core.files import write_whole
from ..core.progress import log

SHARD_BYTES = 32 << 20
SHARD_SECONDS = 60  # the most work that a killed run loses
SUFFIX = ".arrow"


class Shelf:
    """Bytes by key. Each shard is named by its own hash, so damage is seen before it is used.

    A shelf without a folder lasts only as long as the process.
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._rows: dict[str, list[tuple[Path, int]]] = defaultdict(list)
        self._values: dict[Path, pa.ChunkedArray | None] = {}
        self._pending: dict[str, bytes] = {}
        self._pending_bytes = 0
        self._flushed_at = time.monotonic()
        self._lock = threading.RLock()
        for shard in sorted(folder.glob(f"[!.]*{SUFFIX}")) if folder else ():
            self.index(shard)

    def index(self, shard: Path) -> None:
        """Learn which keys a shard holds."""
        try:
            keys = _open(shard).column("key")
            keys.validate(full=True)
        except (pa.ArrowException, OSError, KeyError, ValueError):
            with suppress(OSError):
                _is_intact(shard)  # which deletes it only if its content is at fault
            return
        for row, key in enumerate(keys.to_pylist()):
            self._rows[key].append((shard, row))

    def __contains__(self, key: str) -> bool:
        with self._lock:
            return key in self._pending or self._locate(key) is not None

    def get(self, key: str) -> bytes | None:
        with self._lock:
            if key in self._pending:
                return self._pending[key]
            value = self._locate(key)
            return None if value is None else bytes(value.as_py())

    def get_all(self, keys: Sequence[str]) -> list[bytes]:
        """The values of keys that are known to be there."""
        values = [self.get(key) for key in keys]
        if None in values:
            raise OSError(f"{self.folder} was emptied during the run; run the command again")
        return [value for value in values if value is not None]

    def put(self, key: str, value: bytes) -> None:
        with self._lock:
            self._pending[key] = value
            self._pending_bytes += len(value)
            overdue = time.monotonic() - self._flushed_at > SHARD_SECONDS
            if overdue or self._pending_bytes > SHARD_BYTES:
                self.flush()

    def flush(self) -> None:
        with self._lock:
            if self.folder is None or not self._pending:
                return
            values = pa.array(self._pending.values(), pa.large_binary())
            table = pa.table({"key": list(self._pending), "value": values})
            sink = pa.BufferOutputStream()
            with pa.ipc.new_file(sink, table.schema) as writer:
                writer.write(table)
            self.adopt(sink.getvalue().to_pybytes())
            self._pending, self._pending_bytes = {}, 0
            self._flushed_at = time.monotonic()

    def adopt(self, content: bytes) -> None:
        """Store and index a finished shard."""
        assert self.folder is not None
        shard = self.folder / (hashlib.sha256(content).hexdigest() + SUFFIX)
        write_whole(shard, content)
        self._values[shard] = _open(shard).column("value")
        self.index(shard)

    def used(self) -> list[str]:
        """The names of the shards that this process has read or written."""
        return [shard.name for shard, values in self._values.items() if values is not None]

    def content(self, name: str) -> bytes:
        assert self.folder is not None
        return (self.folder / name).read_bytes()

    def reach(self, name: str) -> bool:
        """Take in a shard that another process wrote, if it can be seen whole from here."""
        assert self.folder is not None
        if self._values.get(shard := self.folder / name) is None:
            if (values := _verified_values(shard, discard=False)) is None:
                return False
            self._values[shard] = values
            self.index(shard)
        return True

    def _locate(self, key: str) -> pa.Scalar | None:
        for shard, row in self._rows.get(key, ()):
            if shard not in self._values:
                self._values[shard] = _verified_values(shard)
            if (values := self._values[shard]) is not None:
                return values[row]
        return None


def _open(shard: Path) -> pa.Table:
    with pa.memory_map(str(shard)) as file:
        return pa.ipc.open_file(file).read_all()


def _verified_values(shard: Path, discard: bool = True) -> pa.ChunkedArray | None:
    with suppress(FileNotFoundError):
        if _is_intact(shard, discard):
            with suppress(OSError):
                os.utime(shard)  # pruning goes by last use
            return _open(shard).column("value")
    return None


def _is_intact(shard: Path, discard: bool = True) -> bool:
    with shard.open("rb") as file:
        intact = hashlib.file_digest(file, "sha256").hexdigest() == shard.stem
    if discard and not intact:
        log.warning("The cache shard %s is damaged; its contents will be computed again.", shard)
        with suppress(OSError):
            shard.unlink()
    return intact
