"""Crops as data: where each of a batch lies, and its kernel. OpenCV and Pillow cut them singly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from ..core.arrays import Array, Pixels
from .batch import FaceBatch
from .face import Face, Size, size_of
from .warps import rectangle, sharp_warp, smooth_warp

# Pillow's kernels widen as they shrink, as torchvision's transforms do, and OpenCV's do not.
type Kernel = Literal["pillow-linear", "pillow-cubic", "linear", "cubic-or-area"]
_PILLOW = {"pillow-linear": Image.Resampling.BILINEAR, "pillow-cubic": Image.Resampling.BICUBIC}


@dataclass(frozen=True, eq=False)
class Warps:
    """Bilinear, and black outside the frame, or else as `smooth_warp` does it."""

    matrices: Array  # N × 2 × 3, from frame to crop pixels
    size: Size
    smooth: bool

    def cut(self, pixels: Pixels, n: int) -> Pixels:
        if self.smooth:
            return smooth_warp(pixels, self.matrices[n], self.size)
        return cv2.warpAffine(pixels, self.matrices[n], self.size)


@dataclass(frozen=True, eq=False)
class SharpWarps:
    """As `sharp_warp` does it."""

    matrices: Array
    size: Size
    beyond: float

    def cut(self, pixels: Pixels, n: int) -> Pixels:
        return sharp_warp(pixels, self.matrices[n], self.size, self.beyond)


@dataclass(frozen=True, eq=False)
class Resizes:
    """Upright rectangles, each given as left, top, right and bottom."""

    windows: Array  # N × 4 whole pixels of the frame, beyond which nothing is read
    size: Size
    kernel: Kernel
    border: Literal["black", "edge"] = "black"  # where a window reaches outside the frame
    boxes: Array | None = None  # the part of the frame that is resized; by default the window
    places: Array | None = None  # where it lies in the black crop; by default it fills that

    def cut(self, pixels: Pixels, n: int) -> Pixels:
        window = self.windows[n].tolist()
        left, top, right, bottom = (0, 0, *self.size) if self.places is None else self.places[n]
        size = int(right - left), int(bottom - top)
        if min(size) < 1:
            return np.zeros((*self.size[::-1], 3), np.uint8)
        part = rectangle(pixels, *window, border=self.border)
        if self.kernel in _PILLOW:
            box = None if self.boxes is None else tuple(self.boxes[n] - window[:2] * 2)
            part = np.asarray(Image.fromarray(part).resize(size, _PILLOW[self.kernel], box))
        else:
            either = cv2.INTER_CUBIC if max(size) > max(part.shape[:2]) else cv2.INTER_AREA
            mode = cv2.INTER_LINEAR if self.kernel == "linear" else either
            part = cv2.resize(part, size, interpolation=mode)
        return rectangle(part, -left, -top, self.size[0] - left, self.size[1] - top)


type CropStep = Warps | SharpWarps | Resizes


class BatchCrop:
    """A crop that can say, without seeing pixels, how a whole batch of faces is to be cut."""

    def steps(self, faces: FaceBatch) -> Sequence[CropStep]:
        """The first is applied to the frames, and any other to the result of the one before."""
        raise TypeError(f"{type(self).__name__} must define steps()")

    def __call__(self, pixels: Pixels, face: Face) -> Pixels:
        for step in self.steps(FaceBatch.of([face], size_of(pixels))):
            pixels = step.cut(pixels, 0)
        return pixels


def clipped(rectangles: Array, size: Size) -> Array:
    """The whole pixels of each rectangle that are inside the frame, or else the nearest ones."""
    whole = rectangles.astype(int)
    start = whole[:, :2].clip(0, np.subtract(size, 1))
    return np.hstack([start, whole[:, 2:].clip(start + 1, size)])
