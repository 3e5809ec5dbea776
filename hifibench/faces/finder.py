"""What a face finder must do."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

from ..core.arrays import Pixels
from ..core.once import Once
from ..weights.catalogue import Weighted
from ..weights.fetch import obtain
from .face import Face

Find: TypeAlias = Callable[[Pixels], list[Face]]


class Finder(Weighted):
    family = "finders"

    def load(self, files: Sequence[Path], device: str) -> Find:
        """A thread-safe function whose answer depends on one frame's pixels alone."""
        raise TypeError(f"{type(self).__name__} must define load()")

    def on_demand(self) -> Once[str, Find]:
        """From a device to the finder there, fetched and loaded when it is first asked for."""
        return Once(lambda device: self.load(obtain(self), device))

    def check(self, files: Sequence[Path]) -> None:
        self.load(files, "cpu")
