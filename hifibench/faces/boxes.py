"""Crops that follow a face's box, and the squares that dlib would draw in its place."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from .batch import FaceBatch
from .face import Size
from .resampling import BatchCrop, Resizes, Warps, clipped


@dataclass(frozen=True)
class Square:
    """A square's side and its centre's offset from a box's, in units of the box's mean side."""

    scale: float
    offset: tuple[float, float] = 0, 0

    def around(self, boxes: Array) -> Array:
        extent = (boxes[..., 2:] - boxes[..., :2]).mean(axis=-1, keepdims=True)
        centre = (boxes[..., :2] + boxes[..., 2:]) / 2 + extent * np.array(self.offset)
        half = extent * self.scale / 2
        return np.concatenate([centre - half, centre + half], axis=-1)


# From MTCNN's boxes, fitted on the London set by benchmarks/fit_dlib.py.
DLIB_HOG = Square(0.922, (-0.007, 0.074))
DLIB_CNN = Square(0.900, (-0.039, -0.010))


@dataclass(frozen=True)
class UprightCrop(BatchCrop):
    square: Square | None  # None takes the whole frame
    size: Size

    def steps(self, faces: FaceBatch) -> list[Warps | Resizes]:
        whole = np.tile((0, 0, *faces.frame_size), (len(faces.boxes), 1))
        squares = self.square.around(faces.boxes) if self.square else whole
        return [Resizes(clipped(squares, faces.frame_size), self.size, "pillow-linear")]
