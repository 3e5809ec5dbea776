"""The Inception-v3 of FID (Heusel et al. 2017), as pytorch-fid runs it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..faces.align import QUALITY_CROP
from ..weights.catalogue import Download, Weights, pick
from .network import ALL, Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn

_FILE = "pt_inception-2015-12-05-6726825d.pth"


class Inception(TorchNetwork):
    weights = Weights(
        maker="Google, converted by pytorch-fid",
        address="https://github.com/mseitzer/pytorch-fid",
        licence="Apache-2.0",
        megabytes=96,
        downloads=(
            Download(
                _FILE,
                f"https://github.com/mseitzer/pytorch-fid/releases/download/fid_weights/{_FILE}",
                "6726825d0af5f729cebd5821db510b11b1cfad8faad88a03f1befd49fb9129b2",
            ),
        ),
    )
    outputs = {"features": ALL}
    exported_with = QUALITY_CROP

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .architectures.inception import load_inception

        return self.exported_with, load_inception(pick(files))
