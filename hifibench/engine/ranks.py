"""Sharing a run out among torchrun's processes. Only the first plans, scores and writes."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NoReturn

import torch
from torch import distributed

from ..cache.store import Cache
from ..core.progress import log


class Ranks:
    def __init__(self) -> None:
        distributed.init_process_group("gloo", timeout=timedelta(days=7))
        self.rank, self.count = distributed.get_rank(), distributed.get_world_size()
        # Heartbeats have a group of their own, so that a machine that hangs is noticed too.
        self._hearts: Any = distributed.new_group(timeout=timedelta(minutes=10))
        self._pooled: set[tuple[str, str]] = set()
        if gpus := torch.cuda.device_count():
            torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)) % gpus)

    def from_first(self, value: Any) -> Any:
        box: list[Any] = [value]
        with _together():
            distributed.broadcast_object_list(box)
        return box[0]

    def to_first[T](self, value: T) -> list[T]:
        """Every rank's value on the first rank, and nothing on the others."""
        values: list[Any] = [None] * self.count
        with _together():
            distributed.gather_object(value, None if self.rank else values)
        return [] if self.rank else values

    @contextmanager
    def watching(self) -> Iterator[None]:
        """End this process within seconds if another dies, on whichever machine it ran."""
        busy = [1]
        with _together():
            distributed.barrier()  # ranks take unequally long to hash their inputs

        def watch() -> None:
            anyone_busy = torch.ones(1)
            while anyone_busy.item():
                time.sleep(0.25)
                with _together():
                    distributed.all_reduce(anyone_busy.fill_(busy[0]), group=self._hearts)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        yield
        busy[0] = 0
        watcher.join()

    def pool_shards(self, cache: Cache) -> None:
        """Give the first rank every shard that the others wrote.

        It opens them by name, and is sent those that its view of the disk does not show yet.
        """
        written = [(name, shard) for name, t in cache.tables.items() for shard in t.written]
        used = [place for place in written if self.rank and place not in self._pooled]
        self._pooled.update(used)
        unseen = [
            (rank, name, shard)
            for rank, shards in enumerate(self.to_first(used))
            for name, shard in shards
            if not name.startswith(("graphs/", "digests/", "lengths/"))
            and not cache.table_named(name).reach(shard)
        ]
        for rank, name, shard in self.from_first(unseen):
            table = cache.table_named(name)
            for content in filter(
                None, self.to_first(table.content(shard) if rank == self.rank else None)
            ):
                table.adopt(content)

    def close(self) -> None:
        with _together():
            distributed.barrier()
        distributed.destroy_process_group()


@contextmanager
def _together() -> Iterator[None]:
    try:
        yield
    except RuntimeError:
        _abandon()


def _abandon() -> NoReturn:
    log.error("error: another process of this job has stopped. Finished work is in the cache.")
    os._exit(2)  # from any thread, and without waiting for the others
