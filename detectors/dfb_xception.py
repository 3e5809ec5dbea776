"""DeepfakeBench's Xception (Yan et al. 2023), trained on FaceForensics++ at c23."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hifibench.faces.align import AlignedCrop
from hifibench.faces.deepfakebench import DFB_POINTS
from hifibench.networks.network import VERDICT, Crop, TorchNetwork
from hifibench.weights.catalogue import Download, Weights, pick

if TYPE_CHECKING:
    from torch import nn

DFB_CROP = AlignedCrop(DFB_POINTS, (256, 256))


class DfbXception(TorchNetwork):
    weights = Weights(
        maker="Yan et al.",
        address="https://github.com/SCLBD/DeepfakeBench/releases/tag/v1.0.1",
        licence="CC BY-NC 4.0",
        megabytes=88,
        downloads=(
            Download(
                "xception_best.pth",
                "https://github.com/SCLBD/DeepfakeBench/releases/download/v1.0.1/xception_best.pth",
            ),
        ),
    )
    outputs = VERDICT
    exported_with = DFB_CROP

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from hifibench.weights.tensors import read_tensors

        from .classifiers import load_xception

        path, unused = pick(files), ["backbone.adjust_channel."]
        return self.exported_with, load_xception(read_tensors(path), path, "backbone", unused)
