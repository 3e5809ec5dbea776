"""What a face finder must do."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

from ..core.arrays import Pixels
from ..weights.catalogue import Weighted
from .face import Face

Find: TypeAlias = Callable[[Pixels], list[Face]]


class Finder(Weighted):
    family = "finders"

    def load(self, files: Sequence[Path], device: str) -> Find:
        """A thread-safe function whose answer depends on one frame's pixels alone."""
        raise TypeError(f"{type(self).__name__} must define load()")

    def check(self, files: Sequence[Path]) -> None:
        self.load(files, "cpu")
