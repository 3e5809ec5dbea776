"""SMD2, the product of neighbouring grey differences: a measure of sharpness with no weights."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from pydantic import Field

from ..core.arrays import Array
from ..faces.align import portrait
from .network import Model, Network


def _smd2(crops: Array) -> Array:
    grey = np.stack([cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) for crop in crops]).astype(np.int32)
    corner = grey[:, :-1, :-1]
    products = np.abs((corner - grey[:, 1:, :-1]) * (corner - grey[:, :-1, 1:]))
    smd2 = products.sum(axis=(1, 2)) / grey[0].size
    return np.column_stack([smd2, [_grain(own) for own in products]]).astype(np.float32)


def _grain(products: Array) -> tuple[float, float]:
    """From the eyes to the mouth: the SMD2 of the flattest blocks, and of all."""
    side = len(products) + 1
    face = products[side * 5 // 16 : side * 14 // 16, side // 4 : side * 3 // 4]
    blocks = cv2.resize(face.astype(np.float32), (8, 9), interpolation=cv2.INTER_AREA).ravel()
    return np.sort(blocks)[len(blocks) // 10], float(blocks.mean())


class Smd2Filter(Network):
    outputs = {"sharpness": slice(0, 1), "grain": slice(1, 3)}
    runtime = "cpu"

    size: int = Field(256, ge=16, le=2048)  # doubling it divides the value by almost four

    def load(self, files: Sequence[Path], device: str) -> Model:
        return Model(portrait("arcface", self.size), _smd2)
