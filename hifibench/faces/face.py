"""A face in a frame, and which of several is meant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..core.arrays import Array, Pixels

type Size = tuple[int, int]  # width, height


def size_of(pixels: Pixels) -> Size:
    return pixels.shape[1], pixels.shape[0]


@dataclass(frozen=True, eq=False, slots=True)
class Face:
    box: Array  # left, top, right, bottom, as tight as MTCNN draws it
    points: Array  # 5 × (x, y): eyes, nose, mouth corners, image-left first
    doubtful: bool = False  # the finder was unsure, as it is of most things that are no face
    confidence: float | None = None  # the finder's probability, if it gives one

    @property
    def area(self) -> float:
        return float(np.prod(self.box[2:] - self.box[:2]))

    @property
    def is_upright(self) -> bool:
        """Whether it is rolled by less than 60°."""
        across, down = self.points[3:].sum(axis=0) - self.points[:2].sum(axis=0)
        return bool(down >= 0.5 * np.hypot(across, down))

    def rescaled(self, old: Size, new: Size) -> Self:
        """The same face in a resized frame."""
        if old == new:
            return self
        factor = np.divide(new, old)
        return replace(
            self, box=self.box * np.tile(factor, 2), points=(self.points + 0.5) * factor - 0.5
        )

    def overlap(self, other: Face) -> float:
        """Intersection over union."""
        sides = np.minimum(self.box[2:], other.box[2:]) - np.maximum(self.box[:2], other.box[:2])
        shared = float(np.prod(sides.clip(0)))
        return shared / (self.area + other.area - shared)

    def copy(self) -> Self:
        return replace(self, box=self.box.copy(), points=self.points.copy())

    @classmethod
    def around(cls, points: Array) -> Self:
        """A face known by its landmarks alone."""
        return cls(typical_boxes(points), points)


def typical_boxes(points: Array) -> Array:
    """The box that MTCNN would typically draw around five points, or around each of a stack."""
    centre = points.mean(axis=-2)
    spread = np.sqrt(np.square(points - centre[..., None, :]).sum(axis=-1).mean(axis=-1))
    return np.asarray(np.tile(centre, 2) + spread[..., None] * _BOX_IN_SPREADS)


_BOX_IN_SPREADS = np.array([-1.75, -2.68, 1.68, 1.94])  # the mean over the London set


@dataclass(frozen=True, eq=False)
class FaceImage:
    """A frame's pixels and the face in it that matters."""

    pixels: Pixels
    face: Face

    def copy(self) -> FaceImage:
        """For code that may write into it."""
        return FaceImage(self.pixels.copy(), self.face.copy())


def largest(faces: Sequence[Face]) -> Face | None:
    """A doubtful face counts only where there is no other."""
    return max(faces, key=lambda face: (not face.doubtful, face.area), default=None)


def counterpart(faces: Sequence[Face], target: Face, target_alone: bool) -> Face | None:
    """The face on a swap that took the place of `target`, which is given in the swap's pixels."""
    best = max(faces, key=target.overlap, default=None)
    least = 0 if target_alone else 0.1  # a neighbour's box may touch it
    if best is not None and (target.overlap(best) > least or (target_alone and len(faces) == 1)):
        return best
    return None
