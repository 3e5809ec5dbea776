"""A Python callable or a torch module as a method, so that a training loop can score itself."""

import inspect
import uuid
from annotationlib import Format
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, Self

from pydantic import Field, PositiveInt, model_validator

from ..cache.store import Cache
from ..core.arrays import Pixels
from ..core.devices import turn_on
from ..core.errors import InputError
from ..core.modules import evaluating, is_module
from ..core.settings import explained
from ..datasets.dataset import PairTable
from ..faces.align import Template, sharp_portrait
from ..faces.face import FaceImage
from ..media.failures import FrameError, Missing
from ..media.tensors import UNIT, as_pixels, as_tensor
from .aligned import paste_resized
from .method import Method, SwapInput, SwapSet, checked_pixels, require_sources, same_key

_OTHER_RANGE = "State its range, as in Function(swap, value_range=(-1, 1)), or clamp it"


class Function(Method):
    """`swap(source, target)` takes and returns uint8 RGB arrays; None means that it gives up.

    If it is `batched`, as a torch module always is, they are N×3×H×W tensors in `value_range`,
    and no gradients are kept. A module runs where it is, in evaluation mode, and is left as it was.

    With `align`, it sees crops of `size` and its answer is pasted back. It is called on the
    caller's thread, in the same order for every pair on every run.
    """

    kind: str = "function"
    swap: Callable[[Any, Any], Any] = Field(exclude=True)
    align: Template | None = None
    size: PositiveInt = 256
    whole_frames: bool = False  # declares that results which look like crops are not
    batched: bool = False
    value_range: tuple[float, float] = UNIT  # black and white, in the tensors

    def __init__(self, swap: Callable[[Any, Any], Any], **settings: Any) -> None:
        with explained(settings, "Function"):
            super().__init__(**{"swap": swap, "batched": is_module(swap), **settings})

    @model_validator(mode="after")
    def _check_tensors(self) -> Self:
        if not self.batched and (is_module(self.swap) or self.value_range != UNIT):
            raise ValueError("a torch module, and a value_range, need batched=True")
        if self.value_range[0] >= self.value_range[1]:
            raise ValueError("value_range is black and then white, such as (-1, 1)")
        return self

    def check(self) -> None:
        with suppress(ValueError):  # compiled code may have no signature
            swap = self.swap.forward if is_module(self.swap) else self.swap
            # Its annotations may name what is imported only for type checkers.
            signature = inspect.signature(swap, annotation_format=Format.FORWARDREF)
            try:
                signature.bind("source", "target")
            except TypeError:
                takes = ", ".join(signature.parameters)
                raise InputError(
                    f"is called with (source, target), but takes ({takes}). Wrap it in a function, "
                    "with Function(swap, batched=True) for tensors"
                ) from None

    def supply(self, table: PairTable, cache: Cache) -> SwapSet:
        require_sources(table)
        return SwapSet(
            same_key(table, uuid.uuid4().hex),
            load=lambda device: partial(self._frames, device),
            needs=("source", "target"),
            on_caller_thread=True,
            may_be_crops=not (self.align or self.whole_frames),
        )

    def _frames(self, device: str, batch: Sequence[SwapInput]) -> list[Pixels | FrameError]:
        seen = [(self._seen(inputs.source), self._seen(inputs.target)) for inputs in batch]
        with turn_on(device):  # it may set TF32, which is a switch for all threads
            swaps = self._in_batches(seen, device) if self.batched else map(self._singly, seen)
            return [self._whole(s, own.target) for s, own in zip(swaps, batch, strict=True)]

    def _seen(self, image: FaceImage | None) -> Pixels:
        assert image is not None
        if self.align is None:
            return image.pixels.copy()
        return sharp_portrait(self.align, self.size)(image.pixels, image.face)

    def _whole(self, swap: Pixels | None, target: FaceImage | None) -> Pixels | FrameError:
        assert target is not None
        if swap is None:
            return Missing("the function returned None")
        if self.align is None:
            return swap
        crop = sharp_portrait(self.align, self.size)
        try:
            return paste_resized(swap, target.pixels, crop.matrix(target.face), crop.size)
        except FrameError as error:
            return error.with_traceback(None)

    def _singly(self, pair: tuple[Pixels, Pixels]) -> Pixels | None:
        if (pixels := self.swap(*pair)) is None:
            return None
        return checked_pixels(pixels, "a method's function").copy()  # it may use its array again

    def _in_batches(
        self, pairs: Sequence[tuple[Pixels, Pixels]], device: str
    ) -> list[Pixels | None]:
        by_shape, swaps = defaultdict(list), dict[int, Pixels]()
        for row, (source, target) in enumerate(pairs):
            by_shape[source.shape, target.shape].append(row)
        for rows in by_shape.values():
            sources, targets = zip(*(pairs[row] for row in rows), strict=True)
            if (made := self._on_tensors(sources, targets, device)) is not None:
                pixels = as_pixels(made, "a method's output", self.value_range, _OTHER_RANGE)
                if len(pixels) != len(rows):
                    raise InputError(f"a method gave {len(pixels)} swaps for {len(rows)} pairs")
                swaps.update(zip(rows, pixels, strict=True))
        return [swaps.get(row) for row in range(len(pairs))]

    def _on_tensors(self, sources: Sequence[Pixels], targets: Sequence[Pixels], device: str) -> Any:
        import torch

        module = self.swap if is_module(self.swap) else None
        own = (*module.parameters(), *module.buffers()) if module is not None else ()
        floats = (tensor for tensor in own if tensor.is_floating_point())
        like = next(floats, torch.empty(0, device=device))
        source, target = (as_tensor(side, like, self.value_range) for side in (sources, targets))
        try:
            with torch.no_grad(), nullcontext() if module is None else evaluating(module):
                return self.swap(source, target)
        except (TypeError, RuntimeError) as error:
            if module is None or isinstance(error, torch.OutOfMemoryError):
                raise
            raise InputError(
                f"{type(module).__name__}(source, target) failed on tensors of "
                f"{tuple(source.shape)} and {tuple(target.shape)}: {error}\n"
                'If it takes aligned crops, give Function(module, align="arcface", size=256).'
            ) from error
