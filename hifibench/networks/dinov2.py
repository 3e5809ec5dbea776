"""DINOv2 ViT-S/14 (Oquab et al. 2023): general image features."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from ..core.arrays import Pixels
from ..faces.align import QUALITY_CROP
from ..faces.face import Face
from ..weights.catalogue import Download, Weights, pick
from .network import ALL, Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn

_SIDE = 224


def _crop(pixels: Pixels, face: Face) -> Pixels:
    image = Image.fromarray(QUALITY_CROP(pixels, face))
    return np.asarray(image.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC))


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

    def build(self, files: Sequence[Path]) -> tuple[Crop, "nn.Module"]:
        from .architectures.dinov2 import load_dinov2

        return _crop, load_dinov2(pick(files), _SIDE)
