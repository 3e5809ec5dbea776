"""Aligning a face to a template of five points, and pasting an aligned crop back."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import cv2
import numpy as np
from PIL import Image

from ..core.arrays import Array, Pixels
from .face import Face, Size, size_of

Points: TypeAlias = tuple[tuple[float, float], ...]
Template: TypeAlias = Literal["arcface", "ffhq"]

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


def similarity(points: Array, onto: Array) -> Array:
    """The 2×3 least-squares rotation, scale and shift from `points` onto others."""
    moving, fixed = (np.asarray(p, float) @ np.array([1, 1j]) for p in (points, onto))
    centred = moving - moving.mean()
    turn = np.vdot(centred, fixed) / np.vdot(centred, centred)
    shift = fixed.mean() - turn * moving.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def invert(matrix: Array) -> Array:
    return np.linalg.inv(np.vstack([matrix, [0, 0, 1]]))[:2]


def transform(points: Array, matrix: Array) -> Array:
    return np.asarray(points @ matrix[:, :2].T + matrix[:, 2])


@dataclass(frozen=True)
class AlignedCrop:
    """A crop that puts the landmarks on a template.

    Recognisers get the plain bilinear warp with a black border that they were trained on. A
    `smooth` crop does not alias when it shrinks and repeats the frame's edge, so that neither the
    frame's size nor its border adds sharpness.
    """

    template: Points
    size: Size
    smooth: bool = False

    def matrix(self, face: Face) -> Array:
        """From frame to crop pixels."""
        return similarity(face.points, np.array(self.template))

    def __call__(self, pixels: Pixels, face: Face) -> Pixels:
        if self.smooth:
            return smooth_warp(pixels, self.matrix(face), self.size)
        return cv2.warpAffine(pixels, self.matrix(face), self.size)


def portrait(template: Template, size: int) -> AlignedCrop:
    """A smooth square crop on a named template."""
    points, side = _TEMPLATES[template]
    scaled = tuple((x * size / side, y * size / side) for x, y in points)
    return AlignedCrop(scaled, (size, size), smooth=True)


@dataclass(frozen=True)
class SharpCrop(AlignedCrop):
    """For crops that are pasted back: two bilinear warps would take 30% off the face's SMD2."""

    def __call__(self, pixels: Pixels, face: Face) -> Pixels:
        return sharp_warp(pixels, self.matrix(face), self.size)


def sharp_portrait(template: Template, size: int) -> SharpCrop:
    return SharpCrop(portrait(template, size).template, (size, size))


ARCFACE_CROP = AlignedCrop(ARCFACE_112, (112, 112))
QUALITY_CROP = portrait("arcface", 256)  # what sharpness and distribution metrics see


def smooth_warp(pixels: Pixels, matrix: Array, size: Size) -> Pixels:
    """Bilinear, after a blur that grows with the reduction."""
    if (sigma := (_reduction(matrix) - 1) / 2) > 0.1:
        pixels, matrix = _part_seen(pixels, matrix, size, 3 * sigma + 2)
        pixels = cv2.GaussianBlur(pixels, (0, 0), sigma)
    return cv2.warpAffine(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)


def sharp_warp(pixels: Pixels, matrix: Array, size: Size) -> Pixels:
    """Bicubic, after Lanczos's filter has made any large reduction."""
    if (reduction := _reduction(matrix)) > 1.5:
        part, matrix = _part_seen(pixels, matrix, size, 5 * reduction)
        width, height = (max(1, round(side / reduction)) for side in size_of(part))
        pixels = np.asarray(Image.fromarray(part).resize((width, height), Image.Resampling.LANCZOS))
        matrix = invert(resized(invert(matrix), size_of(part), (width, height)))
    return cv2.warpAffine(
        pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )


def resized(matrix: Array, old: Size, new: Size) -> Array:
    """`matrix`, followed by resizing the image that it leads to."""
    scale = np.divide(new, old)
    scaled = matrix * scale[:, None]
    scaled[:, 2] += (scale - 1) / 2  # coordinates are those of pixel centres
    return np.asarray(scaled)


def _reduction(matrix: Array) -> float:
    return float(abs(np.linalg.det(matrix[:, :2])) ** -0.5)


def _part_seen(pixels: Pixels, matrix: Array, size: Size, margin: float) -> tuple[Pixels, Array]:
    """The part of an image that a warp reads, and the matrix from that part."""
    left, top, right, bottom = _footprint(size, invert(matrix), size_of(pixels), margin)
    shift = transform(np.array([left, top]), matrix)
    return pixels[top:bottom, left:right], np.column_stack([matrix[:, :2], shift])


def paste_back(crop: Pixels, frame: Pixels, matrix: Array, mask: Array | None = None) -> Pixels:
    """Blend a crop into the frame that `matrix` cut it from.

    `mask` weighs the crop from 0 to 1. By default it fades over the outer 1/32 of the crop.
    """
    width, height = size_of(crop)
    if mask is None:
        x, y = (np.minimum(np.arange(n), np.arange(n)[::-1]) * 32 / n for n in (width, height))
        mask = np.minimum.outer(y, x).clip(0, 1)
    back = invert(matrix)
    left, top, right, bottom = _footprint((width, height), back, size_of(frame), 1)
    back[:, 2] -= left, top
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


def _footprint(size: Size, matrix: Array, within: Size, margin: float) -> list[int]:
    """The rectangle, never empty, that an image of `size` covers once it is moved by `matrix`."""
    corners = transform(np.array([(0, 0), (size[0], 0), (0, size[1]), size]), matrix)
    start = np.floor(corners.min(axis=0) - margin).clip(0, np.subtract(within, 1))
    end = np.ceil(corners.max(axis=0) + margin).clip(start + 1, within)
    return [int(edge) for edge in (*start, *end)]


def cut(pixels: Pixels, left: int, top: int, right: int, bottom: int) -> Pixels:
    """A rectangle of the frame, black where it reaches outside."""
    crop = np.zeros((bottom - top, right - left, 3), np.uint8)
    inside = pixels[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
    y, x = max(-top, 0), max(-left, 0)
    crop[y : y + inside.shape[0], x : x + inside.shape[1]] = inside
    return crop
