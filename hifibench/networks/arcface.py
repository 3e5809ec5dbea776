"""insightface's IResNets at any published depth, trained with ArcFace (Deng et al. 2019) or not."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..faces.align import ARCFACE_CROP
from ..weights.catalogue import Weights, pick
from .network import ALL, Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn


class ArcFace(TorchNetwork):
    weights = Weights(
        maker="InsightFace",
        address="https://github.com/deepinsight/insightface/tree/master/recognition/arcface_torch",
        licence="non-commercial research only",
        megabytes=261,
        manual="ms1mv3_arcface_r100_fp16/backbone.pth, or another IResNet's backbone.pth "
        "(OneDrive: https://1drv.ms/u/s!AswpsDO2toNKq0lWY69vN58GR6mw)",
    )
    outputs = {"identity": ALL}
    exported_with = ARCFACE_CROP

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .architectures.iresnet import load_arcface

        return self.exported_with, load_arcface(pick(files))
