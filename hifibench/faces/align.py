"""Aligning a face to a template of five points, and pasting an aligned crop back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from ..core.arrays import Array, Pixels
from .batch import FaceBatch
from .face import Face, Size, size_of
from .resampling import BatchCrop, CropStep, SharpWarps, Warps
from .warps import LARGE, footprint, invert, sharp_warp, similarity

type Points = tuple[tuple[float, float], ...]
type Template = Literal["arcface", "ffhq"]

ARCFACE_112: Points = (
    (38.2946, 51.6963),
    (73.5318, 51.5014),
    (56.0252, 71.7366),
    (41.5493, 92.3655),
    (70.7299, 92.2041),
)
# Mean landmarks of FFHQ's crops, as facexlib gives them.
FFHQ_512: Points = (
    (192.98138, 239.94708),
    (318.90277, 240.1936),
    (256.63416, 314.01935),
    (201.26117, 371.41043),
    (313.08905, 371.15118),
)
_TEMPLATES = {"arcface": (ARCFACE_112, 112), "ffhq": (FFHQ_512, 512)}


@dataclass(frozen=True)
class AlignedCrop(BatchCrop):
    """A crop that puts the landmarks on a template.

    Recognisers get the plain bilinear warp with a black border that they were trained on. A
    `smooth` crop does not alias when it shrinks and repeats the frame's edge, so that neither the
    frame's size nor its border adds sharpness.
    """

    template: Points
    size: Size
    smooth: bool = False

    def matrices(self, points: Array) -> Array:
        """From frame to crop pixels, for five points or a stack of them."""
        return similarity(points, np.array(self.template))

    def matrix(self, face: Face) -> Array:
        return self.matrices(face.points)

    def steps(self, faces: FaceBatch) -> Sequence[CropStep]:
        return [Warps(self.matrices(faces.points), self.size, self.smooth)]


def portrait(template: Template, size: int) -> AlignedCrop:
    """A smooth square crop on a named template."""
    points, side = _TEMPLATES[template]
    scaled = tuple((x * size / side, y * size / side) for x, y in points)
    return AlignedCrop(scaled, (size, size), smooth=True)


@dataclass(frozen=True)
class SharpCrop(AlignedCrop):
    """For crops that are pasted back: two bilinear warps would take 30% off the face's SMD2."""

    beyond: float = LARGE  # the reduction from which it is filtered

    def steps(self, faces: FaceBatch) -> Sequence[CropStep]:
        return [SharpWarps(self.matrices(faces.points), self.size, self.beyond)]


def sharp_portrait(template: Template, size: int) -> SharpCrop:
    return SharpCrop(portrait(template, size).template, (size, size))


ARCFACE_CROP = AlignedCrop(ARCFACE_112, (112, 112))
QUALITY_CROP = portrait("arcface", 256)  # what sharpness and distribution metrics see


def paste_back(crop: Pixels, frame: Pixels, matrix: Array, mask: Array | None = None) -> Pixels:
    """Blend a crop into the frame that `matrix` cut it from.

    `mask` weighs the crop from 0 to 1. By default it fades at the rim.
    """
    mask = rim_mask(size_of(crop)) if mask is None else mask
    (left, top, right, bottom), back = pasted_place(size_of(crop), size_of(frame), matrix)
    size = right - left, bottom - top
    weight = cv2.warpAffine(mask.astype(np.float32), back, size)
    pasted = frame.copy()
    pasted[top:bottom, left:right] = cv2.blendLinear(
        sharp_warp(crop, back, size),
        frame[top:bottom, left:right],
        weight,
        1 - weight,
    )
    return pasted


def rim_mask(size: Size) -> Array:
    """It fades over the outer 1/32 of a crop."""
    x, y = (np.minimum(np.arange(n), np.arange(n)[::-1]) * 32 / n for n in size)
    return np.asarray(np.minimum.outer(y, x).clip(0, 1))


def pasted_place(crop: Size, frame: Size, matrix: Array) -> tuple[list[int], Array]:
    """The rectangle of the frame that a crop covers, and the matrix from the crop into that."""
    back = invert(matrix)
    place = footprint(crop, back, frame, 1)
    back[:, 2] -= place[:2]
    return place, back
