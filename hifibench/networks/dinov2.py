"""DINOv2 ViT-S/14 (Oquab et al. 2023): general image features."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..faces.align import QUALITY_CROP
from ..faces.batch import FaceBatch
from ..faces.resampling import BatchCrop, CropStep, Resizes
from ..weights.catalogue import Download, Weights, pick
from .network import ALL, Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn

_SIDE = 224


@dataclass(frozen=True)
class Dinov2Crop(BatchCrop):
    def steps(self, faces: FaceBatch) -> list[CropStep]:
        whole = np.tile((0, 0, *QUALITY_CROP.size), (len(faces.boxes), 1))
        return [*QUALITY_CROP.steps(faces), Resizes(whole, (_SIDE, _SIDE), "pillow-cubic")]


class Dinov2(TorchNetwork):
    weights = Weights(
        maker="Meta AI",
        address="https://huggingface.co/facebook/dinov2-small",
        licence="Apache-2.0",
        megabytes=88,
        downloads=(
            Download(
                "model.safetensors",
                "hf://facebook/dinov2-small/model.safetensors",
                "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
            ),
        ),
    )
    outputs = {"features": ALL}
    exported_with = Dinov2Crop()

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .architectures.dinov2 import load_dinov2

        return self.exported_with, load_dinov2(pick(files), _SIDE)
