"""Lazy, ordered and bounded parallelism. OpenCV, Pillow and the networks all release the GIL."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, suppress
from itertools import islice
from queue import Full, Queue
from typing import Any

from .devices import limit_worker

_END = object()
_own = threading.local()


def stop_if_asked() -> None:
    """For a worker's slow loops, so that an error or Ctrl-C need not wait for a whole batch."""
    if hasattr(_own, "stopped") and _own.stopped.is_set():
        raise CancelledError


class Workers(AbstractContextManager["Workers"]):
    """Threads that stop, after an error or Ctrl-C, as soon as their present item is done."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(count, initializer=self._start)
        self._stopped = threading.Event()

    def _start(self) -> None:
        _own.stopped = self._stopped
        limit_worker()

    def map[A, B](self, work: Callable[[A], B], items: Iterable[A], ahead: int = 0) -> Iterator[B]:
        """Results in order, with at most `ahead` items begun and not yet taken."""
        running: deque[Future[B]] = deque()
        for item in items:
            running.append(self._pool.submit(work, item))
            while running and (running[0].done() or len(running) >= (ahead or 2 * self.count)):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    def chain[B](self, streams: Iterable[Generator[B]], ahead: int, in_turns: bool) -> Iterator[B]:
        """The streams' items. Each worker starts one stream now, and gets `ahead` items ahead.

        Long streams all keep their workers busy only if their items are taken `in_turns`.
        """

        def start(stream: Generator[B]) -> tuple[Queue[Any], Future[None]]:
            queue: Queue[Any] = Queue(ahead)
            return queue, self._pool.submit(self._drain, stream, queue)

        waiting = map(start, streams)
        running = deque(islice(waiting, self.count))

        def items() -> Iterator[B]:
            while running:
                queue, future = running.popleft()
                if (item := queue.get()) is _END:
                    future.result()
                    running.extend(islice(waiting, 1))
                else:
                    running.insert(len(running) if in_turns else 0, (queue, future))
                    yield item

        return items()

    def _drain[B](self, stream: Generator[B], queue: Queue[Any]) -> None:
        try:
            with closing(stream):
                for item in stream:
                    if not self._offer(item, queue):
                        return
        finally:
            self._offer(_END, queue)

    def _offer(self, item: object, queue: Queue[Any]) -> bool:
        while not self._stopped.is_set():
            with suppress(Full):
                queue.put(item, timeout=0.1)
                return True
        return False

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._pool.shutdown(cancel_futures=True)
