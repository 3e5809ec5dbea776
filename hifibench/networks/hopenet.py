"""Hopenet (Ruiz et al. 2018): the papers' judge of head pose."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..faces.batch import FaceBatch
from ..faces.boxes import DLIB_CNN, Square
from ..faces.resampling import BatchCrop, Resizes, Warps, clipped
from ..weights.catalogue import Download, Weights, drive, pick
from .network import ALL, Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn

_SIDE = 224


@dataclass(frozen=True)
class HopenetCrop(BatchCrop):
    """Upstream's crop around a square from dlib's CNN detector."""

    square: Square | None = DLIB_CNN  # None if the boxes are dlib's own

    def steps(self, faces: FaceBatch) -> list[Warps | Resizes]:
        boxes = self.square.around(faces.boxes).round() if self.square else faces.boxes.astype(int)
        width, height = (boxes[:, 2:] - boxes[:, :2]).T
        margins = np.column_stack([-(width // 2), -(3 * height // 4), width // 2, height // 4])
        heads = clipped(boxes + margins, faces.frame_size)
        sides = heads[:, 2:] - heads[:, :2]
        resized = _SIDE * sides // sides.min(axis=1, keepdims=True)
        start = -((resized - _SIDE) / 2).round().astype(int)
        places = np.hstack([start, start + resized])
        return [Resizes(heads, (_SIDE, _SIDE), "pillow-linear", places=places)]


class Hopenet(TorchNetwork):
    weights = Weights(
        maker="Ruiz et al.",
        address="https://github.com/natanielruiz/deep-head-pose",
        licence="Apache-2.0",
        megabytes=96,
        downloads=(
            Download("hopenet_robust_alpha1.pkl", drive("1m25PrSE7g9D2q2XJVMR6IA7RaCvWSzCR")),
        ),
    )
    outputs = {"pose": ALL}
    exported_with = HopenetCrop()

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .architectures.resnet_heads import load_hopenet

        return self.exported_with, load_hopenet(pick(files))
