"""BiSeNet (Yu et al. 2018) as face-parsing.PyTorch trains it on CelebAMask-HQ."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hifibench.faces.align import portrait
from hifibench.networks.network import ALL, Crop, TorchNetwork
from hifibench.weights.catalogue import Download, Weights, drive, pick

if TYPE_CHECKING:
    from torch import nn


class BiSeNet(TorchNetwork):
    weights = Weights(
        maker="zllrunning",
        address="https://github.com/zllrunning/face-parsing.PyTorch",
        licence="MIT; its training data is for non-commercial research",
        megabytes=53,
        downloads=(
            Download(
                "79999_iter.pth",
                drive("154JgKpzCPW82qINcVieuPH3fZ2e0P812"),
                "468e13ca13a9b43cc0881a9f99083a430e9c0a38abd935431d1c28ee94b26567",
            ),
        ),
    )
    outputs = {"parsing": ALL}  # a map of logits for each of 19 labels

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .parsing import load_bisenet

        return portrait("ffhq", 512), load_bisenet(pick(files))
