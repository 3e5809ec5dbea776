"""Effort (Yan et al. 2025): CLIP ViT-L/14 with its attention tuned in one singular direction."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hifibench.networks.network import VERDICT, Crop, TorchNetwork
from hifibench.weights.catalogue import Download, Weights, drive, pick

from .dfb_xception import DFB_CROP

if TYPE_CHECKING:
    from torch import nn


class Effort(TorchNetwork):
    weights = Weights(
        maker="Yan et al.",
        address="https://github.com/YZY-stack/Effort-AIGI-Detection",
        licence="CC BY-NC 4.0",
        megabytes=None,
        downloads=(
            Download(
                "effort_clip_L14_trainOn_FaceForensic.pth",
                drive("1m4fyJecABU-Yk3bJ4b1WhUwQa0xCkMLI"),
            ),
        ),
    )
    outputs = VERDICT

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .clip import load_effort

        # As in its benchmark, which shrinks DeepfakeBench's crops. Its demo aligns straight to 224.
        return DFB_CROP, load_effort(pick(files))
