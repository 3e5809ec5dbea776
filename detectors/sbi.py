"""The detector trained on self-blended images (Shiohara and Yamasaki 2022)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hifibench.faces.batch import FaceBatch
from hifibench.faces.resampling import BatchCrop, Resizes, Warps, clipped
from hifibench.networks.network import VERDICT, Crop, TorchNetwork
from hifibench.weights.catalogue import Download, Weights, drive, pick

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class SbiCrop(BatchCrop):
    def steps(self, faces: FaceBatch) -> list[Warps | Resizes]:
        start, end = faces.boxes[:, :2], faces.boxes[:, 2:]
        margin = (end - start) / 8
        windows = clipped(np.hstack([start - margin, end + margin + 1]), faces.frame_size)
        return [Resizes(windows, (380, 380), "linear")]


class Sbi(TorchNetwork):
    weights = Weights(
        maker="Shiohara and Yamasaki",
        address="https://github.com/mapooon/SelfBlendedImages",
        licence="research only",
        megabytes=71,
        downloads=(Download("FFraw.tar", drive("12sLyqBp0VFwdpA-oZLdIOkOTkz_ZnIhV")),),
    )
    outputs = VERDICT

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .classifiers import load_sbi

        return SbiCrop(), load_sbi(pick(files))
