"""A Python callable as a method, so that a training loop can score itself."""

import uuid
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
from .method import (
    Method,
    SwapInput,
    SwapSet,
    checked_pixels,
    one_by_one,
    require_sources,
    same_key,
)


class Function(Method):
    """`swap(source, target)` takes and returns uint8 RGB arrays; None means that it gives up.

    With `align`, it sees crops of `size` and its answer is pasted back. It is called on the
    caller's thread, in the same order for every pair on every run.
    """

    kind: str = "function"
    swap: Callable[[Pixels, Pixels], Pixels | None] = Field(exclude=True)
    align: Template | None = None
    size: PositiveInt = 256
    whole_frames: bool = False  # declares that results which look like crops are not

    def __init__(self, swap: Callable[[Pixels, Pixels], Pixels | None], **settings: Any) -> None:
        with explained(settings, "Function"):
            super().__init__(**{"swap": swap, **settings})

    def supply(self, table: PairTable, cache: Cache) -> SwapSet:
        require_sources(table)
        return SwapSet(
            same_key(table, uuid.uuid4().hex),
            load=lambda device: one_by_one(self._frame),
            needs=("source", "target"),
            on_caller_thread=True,
            may_be_crops=not (self.align or self.whole_frames),
        )

    def _frame(self, inputs: SwapInput) -> Pixels:
        source, target = inputs.source, inputs.target
        assert source and target
        if self.align is None:
            return self._call(source.pixels.copy(), target.pixels.copy())
        crop = sharp_portrait(self.align, self.size)
        swapped = self._call(crop(source.pixels, source.face), crop(target.pixels, target.face))
        return paste_resized(swapped, target.pixels, crop.matrix(target.face), crop.size)

    def _call(self, source: Pixels, target: Pixels) -> Pixels:
        if (pixels := self.swap(source, target)) is None:
            raise Missing("the function returned None")
        return checked_pixels(pixels, "a method's function").copy()  # it may use its array again
