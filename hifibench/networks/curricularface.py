"""CurricularFace (Huang et al. 2020), the recogniser in HifiFace's losses."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..faces.align import ARCFACE_CROP
from ..weights.catalogue import Download, Weights, drive, pick
from .network import ALL, Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn


class CurricularFace(TorchNetwork):
    weights = Weights(
        maker="Huang et al.",
        address="https://github.com/HuangYG123/CurricularFace",
        licence="MIT",
        megabytes=261,
        downloads=(
            Download("CurricularFace_Backbone.pth", drive("1upOyrPzZ5OI3p6WkA5D5JFYCeiZuaPcp")),
        ),
    )
    outputs = {"identity": ALL}
    exported_with = ARCFACE_CROP

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .architectures.iresnet import load_curricularface

        return self.exported_with, load_curricularface(pick(files))
