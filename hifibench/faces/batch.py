"""Frames and faces, many at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from ..core.arrays import Array, Pixels
from .face import Face, Size, size_of

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True, eq=False)
class FrameBatch:
    """Frames of one size."""

    frames: Sequence[Pixels]
    device: str
    expected: Sequence[Face | None] = ()  # where a finder may look first, and stop if a face is

    @property
    def size(self) -> Size:
        return size_of(self.frames[0])

    def only(self, row: int) -> FrameBatch:
        return FrameBatch(self.frames[row : row + 1], self.device, self.expected[row : row + 1])

    @cached_property
    def tensor(self) -> Tensor:
        """N×H×W×3 bytes on the device. They go there once, for the finder and for every crop."""
        import torch

        shape, pinned = (len(self.frames), *self.frames[0].shape), self.device != "cpu"
        stacked = torch.empty(shape, dtype=torch.uint8, pin_memory=pinned)
        np.stack(self.frames, out=stacked.numpy())
        return stacked.to(self.device, non_blocking=True)


@dataclass(frozen=True, eq=False)
class FaceBatch:
    """Faces in frames of one size."""

    boxes: Array  # N × 4
    points: Array  # N × 5 × 2
    frame_size: Size

    @classmethod
    def of(cls, faces: Sequence[Face], frame_size: Size) -> Self:
        boxes, points = [face.box for face in faces], [face.points for face in faces]
        return cls(np.array(boxes, float), np.array(points, float), frame_size)
