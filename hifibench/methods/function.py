"""A Python callable as a method, so that a training loop can score itself."""

from collections.abc import Callable
from typing import Any

from pydantic import Field, PositiveInt

from ..cache.store import Cache
from ..core.arrays import Pixels
from ..core.settings import explained
from ..datasets.dataset import PairTable
from ..faces.align import Template, sharp_portrait
from ..media.failures import Missing
from .aligned import paste_resized
from .method import UNCOMPRESSED, Method, Order, Supply, checked_pixels, require_sources


class Function(Method):
    """`swap(source, target)` takes and returns uint8 RGB arrays; None means that it gives up.

    With `align`, it sees crops of `size` and its answer is pasted back. It is called on the
    caller's thread, for every pair on every run: only its output pixels identify it.
    """

    kind: str = "function"
    swap: Callable[[Pixels, Pixels], Pixels | None] = Field(exclude=True)
    align: Template | None = None
    size: PositiveInt = 256
    whole_frames: bool = False  # declares that results which look like crops are not

    def __init__(self, swap: Callable[[Pixels, Pixels], Pixels | None], **settings: Any) -> None:
        with explained(settings, "Function"):
            super().__init__(**{"swap": swap, **settings})

    def supply(self, table: PairTable, cache: Cache) -> Supply:
        require_sources(table)
        return Supply(
            None,
            lambda order: (self._frame(order), UNCOMPRESSED),
            may_be_crops=not (self.align or self.whole_frames),
        )

    def _frame(self, order: Order) -> Pixels:
        source, target = order.source(), order.target()
        if self.align is None:
            return self._call(source.pixels.copy(), target.pixels.copy())
        crop = sharp_portrait(self.align, self.size)
        swapped = self._call(crop(source.pixels, source.face), crop(target.pixels, target.face))
        return paste_resized(swapped, target.pixels, crop.matrix(target.face), crop.size)

    def _call(self, source: Pixels, target: Pixels) -> Pixels:
        if (pixels := self.swap(source, target)) is None:
            raise Missing("the function returned None")
        return checked_pixels(pixels, "a method's function")
