"""A swap's pixels beside its target's, outside the face. Neither measure has weights."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ..core.arrays import Array, Pixels
from .comparison import Comparison, Refer, Reference
from .network import ALL

_MARGIN = 0.2  # of the face's box on each side, which leaves room for another jaw and forehead
_LEAST = 0.05  # of a frame; a tighter crop has no background
_WINDOW, _SIGMA = 11, 1.5
_STEADY_MEANS, _STEADY_SPREADS = (0.01 * 255) ** 2, (0.03 * 255) ** 2


def background_of(pixels: Pixels, box: Array, clearance: int = 0) -> Array | None:
    """The pixels that are so far from the face and from the frame's edge, if there are enough."""
    margins = _MARGIN * (box[2:] - box[:2]) + clearance
    left, top = np.floor(box[:2] - margins).clip(0).astype(int)
    right, bottom = np.ceil(box[2:] + margins).clip(0).astype(int)
    height, width = pixels.shape[:2]
    mask = np.zeros((height, width), np.uint8)
    mask[clearance : height - clearance, clearance : width - clearance] = 1
    mask[top:bottom, left:right] = 0
    return mask if cv2.countNonZero(mask) >= _LEAST * mask.size else None


NO_BACKGROUND = Reference(np.full(1, np.nan), lambda swaps: np.full(1, np.nan))


class SquaredError(Comparison):
    outputs = {"squared_error": ALL}
    runtime = "cpu"

    def load_reference(self, files: Sequence[Path], device: str) -> Refer:
        return _squared_error


class Ssim(Comparison):
    """Wang et al. 2004, with their Gaussian window, as the mean over the three colours."""

    outputs = {"ssim": ALL}
    runtime = "cpu"

    def load_reference(self, files: Sequence[Path], device: str) -> Refer:
        return _ssim


def _squared_error(targets: Sequence[Pixels], box: Array) -> Reference:
    if (mask := background_of(targets[0], box)) is None:
        return NO_BACKGROUND

    def measure(swaps: Sequence[Pixels]) -> Array:
        total = cv2.norm(swaps[0], targets[0], cv2.NORM_L2SQR, mask)
        return np.array([total / (3 * cv2.countNonZero(mask))])

    return Reference(np.zeros(1), measure)


def _ssim(targets: Sequence[Pixels], box: Array) -> Reference:
    if (mask := background_of(targets[0], box, _WINDOW // 2)) is None:
        return NO_BACKGROUND

    def measure(swaps: Sequence[Pixels]) -> Array:
        # In sums and differences, SSIM takes four filters, and equal pixels give exactly 1.
        sums = cv2.addWeighted(swaps[0], 1, targets[0], 1, -255, dtype=cv2.CV_32F)
        gaps = cv2.subtract(swaps[0], targets[0], dtype=cv2.CV_32F)
        (level, spread), (gap, gap_spread) = _moments(sums), _moments(gaps)
        gap *= gap
        means = 1 - 2 * gap / (np.square(level + 255) + gap + 2 * _STEADY_MEANS)
        spreads = 1 - 2 * gap_spread / (spread + gap_spread + 2 * _STEADY_SPREADS)
        return np.array([np.mean(cv2.mean(means * spreads, mask)[:3])])

    return Reference(np.ones(1), measure)


def _moments(values: Array) -> tuple[Array, Array]:
    mean, square = (cv2.GaussianBlur(v, (_WINDOW, _WINDOW), _SIGMA) for v in (values, values**2))
    return mean, square - mean * mean
