"""Tiny copies of frames. Outside the face, a swap's outline is nearly its target's."""

import cv2
import numpy as np

from ..core.arrays import Array, Pixels

SIDE = 48
CLEARLY = 0.5  # one picture fits clearly better than another at this share of its misfit


def outline(pixels: Pixels) -> Pixels:
    """Sixteen samples for each cell, which cost the same for any frame."""
    sampled = cv2.resize(pixels, (4 * SIDE, 4 * SIDE), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(sampled, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def square_around(pixels: Pixels, box: Array, reach: float, side: int) -> Pixels:
    """A small picture of a face's place, black beyond the frame."""
    centre, half = (box[:2] + box[2:]) / 2, max(1, reach * np.sqrt(np.prod(box[2:] - box[:2])) / 2)
    left, top, right, bottom = (round(edge) for edge in (*(centre - half), *(centre + half)))
    margin = max(0, -left, -top, right - pixels.shape[1], bottom - pixels.shape[0])
    wide = cv2.copyMakeBorder(pixels, *[margin] * 4, cv2.BORDER_CONSTANT) if margin else pixels
    square = wide[top + margin : bottom + margin, left + margin : right + margin]
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)


def green(outlines: Array) -> Array:
    """The channel that every order shares, with each outline's cells in a row."""
    return outlines[..., 1].reshape(*outlines.shape[:-3], -1).astype(np.float32)


def misfit(first: Array, second: Array | float, cells: Array | None = None) -> Array:
    """The standard deviation of the difference in these cells, so brightness does not count."""
    gaps = first - second
    if cells is None:
        return np.asarray(gaps.std(axis=-1))
    gaps, count = gaps * cells, cells.sum(axis=-1).clip(1)
    variance = np.einsum("...c,...c", gaps, gaps) / count - (gaps.sum(axis=-1) / count) ** 2
    return np.asarray(np.sqrt(variance.clip(0)))


def is_alike(first: Array, second: Array, cells: Array | None = None) -> bool:
    """Whether two show the same scene. Two people's portraits before one wall do not."""
    return bool(misfit(first, second, cells) < 0.3 * misfit(second, 0, cells))


def outside(boxes: Array, sizes: Array) -> Array:
    """For each face, the cells well away from it; none where too few are left to judge by."""
    centres, reaches = (boxes[:, :2] + boxes[:, 2:]) / 2, 0.7 * (boxes[:, 2:] - boxes[:, :2])
    places = (np.arange(SIDE) + 0.5) / SIDE * sizes[..., None]
    away = abs(places - centres[..., None]) > reaches[..., None]
    cells = (away[:, 0, None, :] | away[:, 1, :, None]).reshape(len(boxes), -1)
    return np.asarray(cells & (cells.mean(axis=1, keepdims=True) > 0.1))
