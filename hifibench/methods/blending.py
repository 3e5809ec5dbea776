"""Pasting a crop back as other projects do, so that their models' rows are their own pixels."""

from functools import cache

import cv2
import numpy as np

from ..core.arrays import Array, Pixels
from ..faces.face import Size, size_of
from ..faces.warps import footprint, invert


def paste_as_insightface(crop: Array, frame: Pixels, matrix: Array) -> Pixels:
    """The crop's outline in the frame is eroded by a tenth of its side, and blurred."""
    window, back, size = _window(crop, frame, matrix)
    inside = cv2.warpAffine(np.full(crop.shape[:2], 255, np.float32), back, size)
    inside[inside > 20] = 255
    rows, columns = np.nonzero(inside == 255)
    side = int(np.sqrt(np.ptp(rows) * np.ptp(columns))) if rows.size else 0
    erosion, blur = max(side // 10, 10), 2 * max(side // 20, 5) + 1
    eroded = cv2.erode(inside, np.ones((erosion, erosion), np.uint8))
    weight = cv2.GaussianBlur(eroded, (blur, blur), 0) / np.float32(255)
    return _blend(cv2.warpAffine(crop.astype(np.uint8), back, size), weight, frame, window)


def paste_as_facefusion(crop: Array, frame: Pixels, matrix: Array) -> Pixels:
    """With its default mask, a blurred box."""
    window, back, size = _window(crop, frame, matrix)
    weight = cv2.warpAffine(_blurred_box(*size_of(crop)), back, size).clip(0, 1)
    face = cv2.warpAffine(crop, back, size, borderMode=cv2.BORDER_REPLICATE)
    return _blend(face, weight, frame, window)


@cache
def _blurred_box(width: int, height: int) -> Array:
    blur = int(0.15 * width)
    rim = max(blur // 2, 1)
    box = np.pad(np.ones((height - 2 * rim, width - 2 * rim), np.float32), rim)
    return cv2.GaussianBlur(box, (0, 0), blur / 4)


def _window(crop: Array, frame: Pixels, matrix: Array) -> tuple[tuple[slice, slice], Array, Size]:
    """The part of the frame that any blur can reach, the matrix into that part, and its size."""
    back = invert(matrix)
    margin = 16 + max(size_of(crop)) * np.hypot(*back[0, :2]) / 8
    left, top, right, bottom = footprint(size_of(crop), back, size_of(frame), margin)
    back[:, 2] -= left, top
    return (slice(top, bottom), slice(left, right)), back, (right - left, bottom - top)


def _blend(face: Array, weight: Array, frame: Pixels, window: tuple[slice, slice]) -> Pixels:
    """Both projects round down."""
    pasted, weight = frame.copy(), weight[..., None]
    pasted[window] = (weight * face + (1 - weight) * frame[window]).astype(np.uint8)
    return pasted
