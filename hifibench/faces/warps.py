"""Affine maps of points and images. Maps are 2×3, and the first three functions take stacks."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from ..core.arrays import Array, Pixels
from .face import Size, size_of

LARGE = 1.5  # a reduction up to this aliases little, and a second resampling would soften it


def similarity(points: Array, onto: Array) -> Array:
    """The least-squares rotation, scale and shift from `points` onto others."""
    moving, fixed = (np.asarray(p, float) @ np.array([1, 1j]) for p in (points, onto))
    centred = moving - moving.mean(axis=-1, keepdims=True)
    turn = np.vecdot(centred, fixed) / np.vecdot(centred, centred)
    shift = fixed.mean(axis=-1) - turn * moving.mean(axis=-1)
    columns = np.stack([turn, turn * 1j, shift], axis=-1)
    return np.stack([columns.real, columns.imag], axis=-2)


def invert(matrix: Array) -> Array:
    inverse = np.linalg.inv(matrix[..., :2])
    return np.concatenate([inverse, -inverse @ matrix[..., 2:]], axis=-1)


def transform(points: Array, matrix: Array) -> Array:
    shift = matrix[..., 2] if matrix.ndim == 2 else matrix[:, None, :, 2]
    return np.asarray(points @ matrix[..., :2].mT + shift)


def smooth_warp(pixels: Pixels, matrix: Array, size: Size) -> Pixels:
    """Bilinear, after a blur that grows with the reduction."""
    if sigma := float(smoothing(matrix)):
        pixels, matrix = _part_seen(pixels, matrix, size, 3 * sigma + 2)
        pixels = cv2.GaussianBlur(pixels, (0, 0), sigma)
    return cv2.warpAffine(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)


def sharp_warp(pixels: Pixels, matrix: Array, size: Size, beyond: float = LARGE) -> Pixels:
    """Bicubic, after Lanczos's filter has made any reduction `beyond` this."""
    (left, top, right, bottom), reduced, matrix = sharp_steps(size_of(pixels), matrix, size, beyond)
    if size_of(pixels := pixels[top:bottom, left:right]) != reduced:
        pixels = np.asarray(Image.fromarray(pixels).resize(reduced, Image.Resampling.LANCZOS))
    return cv2.warpAffine(
        pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )


def sharp_steps(
    given: Size, matrix: Array, size: Size, beyond: float
) -> tuple[list[int], Size, Array]:
    """The rectangle that a sharp warp reads, the size that it is reduced to, and the rest."""
    reduction = float(_reduction(matrix))
    reduction = reduction if reduction > beyond else 1
    back = invert(matrix)
    left, top, right, bottom = part = footprint(size, back, given, 5 * reduction)
    back[:, 2] -= left, top
    width, height = (max(1, round(side / reduction)) for side in (right - left, bottom - top))
    rest = invert(resized(back, (right - left, bottom - top), (width, height)))
    return part, (width, height), rest


def resized(matrix: Array, old: Size, new: Size) -> Array:
    """`matrix`, followed by resizing the image that it leads to."""
    scale = np.divide(new, old)
    scaled = matrix * scale[:, None]
    scaled[:, 2] += (scale - 1) / 2  # coordinates are those of pixel centres
    return np.asarray(scaled)


def smoothing(matrices: Array) -> Array:
    """The σ of the blur that keeps a warp from aliasing, or 0."""
    sigmas = (_reduction(matrices) - 1) / 2
    return np.where(sigmas > 0.1, sigmas, 0)


def _reduction(matrices: Array) -> Array:
    return np.asarray(abs(np.linalg.det(matrices[..., :2])) ** -0.5)


def _part_seen(pixels: Pixels, matrix: Array, size: Size, margin: float) -> tuple[Pixels, Array]:
    """The part of an image that a warp reads, and the matrix from that part."""
    left, top, right, bottom = footprint(size, invert(matrix), size_of(pixels), margin)
    shift = transform(np.array([left, top]), matrix)
    return pixels[top:bottom, left:right], np.column_stack([matrix[:, :2], shift])


def footprint(size: Size, matrix: Array, within: Size, margin: float) -> list[int]:
    """The rectangle, never empty, that an image of `size` covers once it is moved by `matrix`."""
    corners = transform(np.array([(0, 0), (size[0], 0), (0, size[1]), size]), matrix)
    start = np.floor(corners.min(axis=0) - margin).clip(0, np.subtract(within, 1))
    end = np.ceil(corners.max(axis=0) + margin).clip(start + 1, within)
    return [int(edge) for edge in (*start, *end)]


def rectangle(
    pixels: Pixels, left: int, top: int, right: int, bottom: int, *, border: str = "black"
) -> Pixels:
    """A copy of part of a frame. Outside, it is black or repeats the frame's edge."""
    if border == "edge":
        rows = pixels.take(np.arange(top, bottom), 0, mode="clip")
        return rows.take(np.arange(left, right), 1, mode="clip")
    crop = np.zeros((bottom - top, right - left, 3), np.uint8)
    inside = pixels[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
    y, x = max(-top, 0), max(-left, 0)
    crop[y : y + inside.shape[0], x : x + inside.shape[1]] = inside
    return crop


def square_around(pixels: Pixels, box: Array, reach: float, side: int) -> Pixels:
    """A small picture of a face's place, black beyond the frame."""
    centre, half = (box[:2] + box[2:]) / 2, max(1, reach * np.sqrt(np.prod(box[2:] - box[:2])) / 2)
    left, top, right, bottom = (round(edge) for edge in (*(centre - half), *(centre + half)))
    square = rectangle(pixels, left, top, right, bottom)
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)


def steady_squares(frames: Sequence[Pixels], box: Array, reach: float, side: int) -> list[Pixels]:
    """The same square of each frame, so that no motion in them is the face finder's."""
    centre, scale = (box[:2] + box[2:]) / 2, side / (reach * np.sqrt(np.prod(box[2:] - box[:2])))
    matrix = np.column_stack([scale * np.eye(2), (side - 1) / 2 - scale * centre])
    return [smooth_warp(pixels, matrix, (side, side)) for pixels in frames]
