"""Crops that follow a face's box, and the squares that dlib would draw in its place."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..core.arrays import Array, Pixels
from .face import Size


@dataclass(frozen=True)
class Square:
    """A square's side and its centre's offset from a box's, in units of the box's mean side."""

    scale: float
    offset: tuple[float, float] = 0, 0

    def around(self, box: Array) -> Array:
        extent = (box[2:] - box[:2]).mean()
        centre = (box[:2] + box[2:]) / 2 + extent * np.array(self.offset)
        half = extent * self.scale / 2
        return np.concatenate([centre - half, centre + half])


# From MTCNN's boxes, fitted on the London set by benchmarks/fit_dlib.py.
DLIB_HOG = Square(0.922, (-0.007, 0.074))
DLIB_CNN = Square(0.900, (-0.039, -0.010))


def clipped(pixels: Pixels, left: float, top: float, right: float, bottom: float) -> Pixels:
    """The part of a rectangle that is inside the frame, or else the nearest pixels."""
    height, width = pixels.shape[:2]
    x, y = min(max(int(left), 0), width - 1), min(max(int(top), 0), height - 1)
    return pixels[y : max(int(bottom), y + 1), x : max(int(right), x + 1)]


def pillow_resize(pixels: Pixels, size: Size) -> Pixels:
    """Bilinear with antialiasing, as torchvision's transforms resize. OpenCV's differs."""
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))
