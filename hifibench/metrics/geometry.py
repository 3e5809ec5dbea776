"""Whether a swap has the source's shape, and the target's pose, expression, light and gaze."""

from typing import Literal

import numpy as np

from ..core.arrays import Array
from .metric import PairMetric


class PoseError(PairMetric):
    title = "Pose"
    output = "pose"
    higher_is_better = False
    unit = "°"

    def values(self, swap: Array, source: Array, target: Array) -> Array:
        turn = swap - target
        return np.asarray(np.linalg.norm(turn - 360 * np.round(turn / 360), axis=1))


class _CoefficientError(PairMetric):
    higher_is_better = False
    decimals = 3

    distance: Literal["l2", "mean_absolute"] = "l2"

    def _between(self, first: Array, second: Array) -> Array:
        if self.distance == "l2":
            return np.asarray(np.linalg.norm(first - second, axis=1))
        return np.asarray(np.abs(first - second).mean(axis=1))


class ShapeError(_CoefficientError):
    title = "Shape"
    output = "shape"
    needs_sources = True

    def values(self, swap: Array, source: Array, target: Array) -> Array:
        return self._between(swap, source)


class ExpressionError(_CoefficientError):
    title = "Expression"
    output = "expression"

    def values(self, swap: Array, source: Array, target: Array) -> Array:
        return self._between(swap, target)


class LightingError(_CoefficientError):
    title = "Lighting"
    output = "lighting"

    def values(self, swap: Array, source: Array, target: Array) -> Array:
        return self._between(swap, target)


class GazeError(PairMetric):
    title = "Gaze"
    output = "gaze"
    higher_is_better = False
    unit = "°"

    network: str = "facemesh"

    def values(self, swap: Array, source: Array, target: Array) -> Array:
        sines = np.linalg.norm(np.cross(swap, target), axis=1)  # an arccosine is coarse near 0
        return np.asarray(np.degrees(np.arctan2(sines, np.vecdot(swap, target))))
