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


def green(outlines: Array) -> Array:
    """The channel that every order shares, with each outline's cells in a row."""
    return outlines[..., 1].reshape(*outlines.shape[:-3], -1).astype(np.float32)


def misfit(first: Array, second: Array, cells: Array | None = None) -> Array:
    """The grey levels by which they differ in these cells, apart from brightness and contrast."""
    a, b = _centred(first, cells), _centred(second, cells)
    own, shared, other = (np.einsum("...c,...c", x, y) for x, y in ((a, a), (a, b), (b, b)))
    gain = (shared / (other + 1e-6)).clip(0.75, 1.33)
    count = a.shape[-1] if cells is None else cells.sum(axis=-1).clip(1)
    return np.asarray(np.sqrt((own - 2 * gain * shared + gain**2 * other).clip(0) / count))


def _centred(greens: Array, cells: Array | None) -> Array:
    if cells is None:
        return np.asarray(greens - greens.mean(axis=-1, keepdims=True, dtype=float))
    mean = np.einsum("...c,...c", greens, cells) / cells.sum(axis=-1).clip(1)
    return np.asarray((greens - mean[..., None].astype(float)) * cells)


def outside(boxes: Array, sizes: Array, reach: float = 0.7) -> Array:
    """For each face, the cells well away from it; none where too few are left to judge by."""
    centres, reaches = (boxes[:, :2] + boxes[:, 2:]) / 2, reach * (boxes[:, 2:] - boxes[:, :2])
    places = (np.arange(SIDE) + 0.5) / SIDE * sizes[..., None]
    away = abs(places - centres[..., None]) > reaches[..., None]
    cells = (away[:, 0, None, :] | away[:, 1, :, None]).reshape(len(boxes), -1)
    return np.asarray(cells & (cells.mean(axis=1, keepdims=True) > 0.1))
