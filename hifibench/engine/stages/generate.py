"""Making the swaps that are not stored as whole frames."""

from collections.abc import Mapping

from ...media.failures import FrameError
from ...methods.method import MakeSwaps, checked_pixels
from ..batch import Batch


def generate(makers: Mapping[str, MakeSwaps], batch: Batch) -> Batch:
    for method, make in makers.items():
        waiting = [
            (s, s.inputs) for s in batch.samples if s.inputs and s.task.clip.method == method
        ]
        swaps = make([inputs for _, inputs in waiting]) if waiting else []
        for (sample, _), swap in zip(waiting, swaps, strict=True):
            sample.inputs = None
            if isinstance(swap, FrameError):
                sample.error = swap
            else:
                sample.pixels = checked_pixels(swap, f"method {method}")
    return batch
