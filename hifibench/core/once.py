"""Memoisation across threads."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Once(Generic[K, V]):
    """Like functools.cache, but a thread waits for a value that another is computing."""

    def __init__(self, compute: Callable[[K], V]) -> None:
        self.values: dict[K, V] = {}
        self._compute = compute
        self._locks: dict[K, threading.Lock] = {}

    def __call__(self, key: K) -> V:
        if key not in self.values:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self.values:
                    self.values[key] = self._compute(key)
            self._locks.pop(key, None)
        return self.values[key]
