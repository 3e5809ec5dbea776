"""L2CS-Net (Abdelrahman et al. 2022): where a face looks, as the camera sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..faces.batch import FaceBatch
from ..faces.resampling import BatchCrop, Resizes, Warps, clipped
from ..weights.catalogue import Weights, pick
from .network import ALL, Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn

_SIDE = 224


@dataclass(frozen=True)
class L2csCrop(BatchCrop):
    """Upstream stretches the bare box to a square, and then doubles that."""

    def steps(self, faces: FaceBatch) -> list[Warps | Resizes]:
        whole = np.tile((0, 0, _SIDE, _SIDE), (len(faces.boxes), 1))
        return [
            Resizes(clipped(faces.boxes, faces.frame_size), (_SIDE, _SIDE), "linear"),
            Resizes(whole, (2 * _SIDE, 2 * _SIDE), "pillow-linear"),
        ]


class L2cs(TorchNetwork):
    weights = Weights(
        maker="Abdelrahman et al.",
        address="https://github.com/Ahmednull/L2CS-Net",
        licence="MIT; trained on Gaze360, which has its own terms",
        megabytes=96,
        manual="L2CSNet_gaze360.pkl",
    )
    outputs = {"gaze": ALL}
    exported_with = L2csCrop()

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .architectures.l2cs import load_l2cs

        return self.exported_with, load_l2cs(pick(files))
