"""SMD2, the product of neighbouring grey differences: a measure of sharpness with no weights."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from pydantic import Field

from ..core.arrays import Array
from ..faces.align import portrait
from .network import ALL, Model, Network


def _smd2(crops: Array) -> Array:
    grey = np.stack([cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) for crop in crops]).astype(np.int32)
    corner = grey[:, :-1, :-1]
    products = np.abs((corner - grey[:, 1:, :-1]) * (corner - grey[:, :-1, 1:]))
    return np.asarray(products.sum(axis=(1, 2))[:, None] / grey[0].size, np.float32)


class Smd2Filter(Network):
    outputs = {"sharpness": ALL}
    runtime = "cpu"

    size: int = Field(256, ge=16, le=2048)  # doubling it divides the value by almost four

    def load(self, files: Sequence[Path], device: str) -> Model:
        return Model(portrait("arcface", self.size), _smd2)
