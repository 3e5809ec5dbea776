"""3DDFA_V2 (Guo et al. 2020): pose, shape and expression from a MobileNet."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..faces.batch import FaceBatch
from ..faces.resampling import BatchCrop, Resizes, Warps
from ..weights.catalogue import Download, Weights, pick
from .network import Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn

UPSTREAM = (
    "https://raw.githubusercontent.com/cleardusk/3DDFA_V2/1b6c67601abffc1e9f248b291708aef0e43b55ae"
)


@dataclass(frozen=True)
class TddfaCrop(BatchCrop):
    def steps(self, faces: FaceBatch) -> list[Warps | Resizes]:
        start, end = faces.boxes[:, :2], faces.boxes[:, 2:]
        extent = (end - start).mean(axis=1, keepdims=True)
        centre, half = (start + end) / 2 + extent * (0, 0.14), np.trunc(1.58 * extent) / 2
        squares = np.hstack([centre - half, centre + half]).round().astype(int)
        return [Resizes(squares, (120, 120), "linear")]


class Tddfa(TorchNetwork):
    weights = Weights(
        maker="Guo et al.",
        address="https://github.com/cleardusk/3DDFA_V2",
        licence="MIT",
        megabytes=4,
        downloads=(
            Download(
                "mb05_120x120.pth",
                f"{UPSTREAM}/weights/mb05_120x120.pth",
                "f93ed7f1c4c0382b16d7c18480a5f67473c1917a47475a9823924f38aeb27280",
            ),
            Download(
                "param_mean_std_62d_120x120.pkl",
                f"{UPSTREAM}/configs/param_mean_std_62d_120x120.pkl",
                "090d7150f77cb66c29ddae21e4508fbde59123dcd1dea7facc24a7ed06d1c795",
            ),
        ),
    )
    # Coefficients stay normalised: the raw ones differ in scale by five orders of magnitude.
    outputs = {
        "camera": slice(0, 12),
        "shape": slice(12, 52),
        "expression": slice(52, 62),
        "pose": slice(62, 65),
    }

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .architectures.tddfa import load_tddfa

        return TddfaCrop(), load_tddfa(pick(files, ".pth", ".pt", ".tar"), pick(files, ".pkl"))
