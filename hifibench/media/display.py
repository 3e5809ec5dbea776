"""A decoded picture as a player shows it: with square pixels, and turned by its display matrix."""

import av
import cv2
import numpy as np

from ..core.arrays import Pixels
from .failures import check_size

# 854×480 uploads state pixels of 1280:1281. Resampling for so little would only blur them.
_NEARLY_SQUARE = 0.01


def as_shown(frame: av.VideoFrame, stream: av.VideoStream) -> Pixels:
    aspect = float(stream.sample_aspect_ratio or 1)
    if abs(aspect - 1) < _NEARLY_SQUARE:
        pixels = frame.to_ndarray(format="rgb24", threads=1)
    else:
        width = max(1, round(frame.width * aspect))
        check_size(width, frame.height)
        pixels = frame.to_ndarray(format="rgb24", width=width, interpolation="BICUBIC", threads=1)
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
        pixels = _turned(pixels, np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2].T)
    return np.ascontiguousarray(pixels)


def _turned(pixels: Pixels, matrix: Pixels) -> Pixels:
    """`matrix` takes stored x and y to shown ones. Its scale is part of the pixels' aspect."""
    if not np.linalg.det(matrix):
        return pixels
    matrix = matrix / np.linalg.norm(matrix, axis=0)
    if np.abs(matrix - (whole := matrix.round())).max() < np.radians(1):
        x, y = whole.sum(axis=1).astype(int)
        return (pixels if whole[0, 0] else pixels.swapaxes(0, 1))[::y, ::x]
    size = pixels.shape[1::-1]  # at any other angle FFmpeg keeps the size, with black corners
    centre = (np.array(size) - 1) / 2
    return cv2.warpAffine(pixels, np.column_stack([matrix, centre - matrix @ centre]), size)
