"""DeepfakeBench's Xception (Yan et al. 2023), trained on FaceForensics++ at c23."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hifibench.faces.align import AlignedCrop
from hifibench.networks.network import VERDICT, Crop, TorchNetwork
from hifibench.weights.catalogue import Download, Weights, pick

if TYPE_CHECKING:
    from torch import nn

# Upstream aligns five of dlib's landmarks, which lie elsewhere on the face than ours. This is
# where MTCNN's fall in its crops, fitted on the London set by benchmarks/fit_dlib.py.
DFB_CROP = AlignedCrop(
    ((96.5, 126.6), (159.1, 123.9), (129.2, 158.3), (103.9, 191.2), (157.5, 189.0)), (256, 256)
)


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

    def build(self, files: Sequence[Path]) -> tuple[Crop, "nn.Module"]:
        from hifibench.weights.tensors import read_tensors

        from .classifiers import load_xception

        path, unused = pick(files), ["backbone.adjust_channel."]
        return self.exported_with, load_xception(read_tensors(path), path, "backbone", unused)
