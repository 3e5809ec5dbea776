"""A swap's motion beside its target's, by OpenCV's DIS optical flow. It has no weights."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ..core.arrays import Array, Pixels
from ..faces.warps import steady_squares
from .comparison import Comparison, Refer, Reference

_SIDE = 256
_REACH = 1.5  # the crop's side, in sides of the face
_GRID = np.dstack(np.meshgrid(*[np.arange(_SIDE, dtype=np.float32)] * 2))


class Flow(Comparison):
    outputs = {"flicker": slice(0, 1), "flow_error": slice(1, 2), "warping_error": slice(2, 3)}
    runtime = "cpu"
    span = 2

    def load_reference(self, files: Sequence[Path], device: str) -> Refer:
        return _reference


def _reference(targets: Sequence[Pixels], box: Array) -> Reference:
    before, after = steady_squares(targets, box, _REACH, _SIDE)
    back = _flow(after, before)
    places, face = _GRID + back, _ellipse(box)
    visible = face & _unoccluded(back, _warped(_flow(before, after), places))
    # At a cut nothing can be followed, and the same is then asked of the whole face.
    visible = visible if visible.sum() > 0.1 * face.sum() else face

    def residual(first: Pixels, second: Pixels) -> Array:
        return np.asarray(second - _warped(first.astype(np.float32), places))

    def mean(values: Array, within: Array) -> float:
        return float(np.mean(cv2.mean(values, within.view(np.uint8))[: values.shape[2]]))

    def row(own: Array, flow: Array) -> Array:
        distances = cv2.magnitude(*cv2.split(flow - back))[..., None]
        flicker, squares = cv2.absdiff(own, usual), own * own
        return np.array([mean(flicker, visible), mean(distances, face), mean(squares, visible)])

    def measure(swaps: Sequence[Pixels]) -> Array:
        first, second = steady_squares(swaps, box, _REACH, _SIDE)
        return row(residual(first, second), _flow(second, first))

    usual = residual(before, after)
    return Reference(row(usual, back), measure)


def _flow(first: Pixels, second: Pixels) -> Array:
    """For each pixel of the first, the way to its place in the second."""
    greys = [cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (first, second)]
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    return np.asarray(finder.calc(*greys, None))  # type: ignore[call-overload]


def _warped(values: Array, places: Array) -> Array:
    return cv2.remap(values, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _unoccluded(there: Array, back: Array) -> Array:
    """Where the flow returns to its start (Sundaram et al. 2010)."""
    gap, first, second = (np.einsum("yxc,yxc->yx", f, f) for f in (there + back, there, back))
    return np.asarray(gap <= 0.01 * (first + second) + 0.5)


def _ellipse(box: Array) -> Array:
    """The one that fills the face's box, in the crop."""
    sides = box[2:] - box[:2]
    x, y = ((np.arange(_SIDE) + 0.5) / _SIDE - 0.5) * (2 * _REACH * sides.prod() ** 0.5 / sides)[
        :, None
    ]
    return np.asarray(np.add.outer(y * y, x * x) <= 1)
