"""Evaluators that see a swap's pixels beside its target's, over one frame or several."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from ..core.arrays import Array, Pixels
from .network import Network


@dataclass(frozen=True)
class Reference:
    """What is worked out from some frames of a target, once for all methods."""

    row: Array  # what the target itself gets as the swap; NaN if it cannot be judged
    measure: Callable[[Sequence[Pixels]], Array]  # the row for a swap's frames, of the same size


# From a target's frames, and its face's box in the first. Thread-safe, as `measure` is.
type Refer = Callable[[Sequence[Pixels], Array], Reference]


class Comparison(Network):
    """It needs no face in the swap, so a face that is ruined still counts."""

    span: ClassVar[int] = 1  # how many consecutive frames make a row, which goes to the last
    stride: ClassVar[int] = 1  # from one row's first frame to the next row's

    def load_reference(self, files: Sequence[Path], device: str) -> Refer:
        raise TypeError(f"{type(self).__name__} must define load_reference()")

    def check(self, files: Sequence[Path]) -> None:
        self.load_reference(files, "cpu")

    def ends_at(self, numbers: Array) -> Array:
        """Whether a row ends at each of these frames of a clip."""
        starts = numbers + 1 - self.span
        return np.asarray((starts >= 0) & (starts % self.stride == 0))
