"""3DDFA_V2 (Guo et al. 2020): pose, shape and expression from a MobileNet."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import cv2

from ..core.arrays import Pixels
from ..faces.align import cut
from ..faces.face import Face
from ..weights.catalogue import Download, Weights, pick
from .network import Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn

UPSTREAM = (
    "https://raw.githubusercontent.com/cleardusk/3DDFA_V2/1b6c67601abffc1e9f248b291708aef0e43b55ae"
)


def _crop(pixels: Pixels, face: Face) -> Pixels:
    left, top, right, bottom = face.box
    extent = (right - left + bottom - top) / 2
    x, y, half = (left + right) / 2, (top + bottom) / 2 + 0.14 * extent, int(1.58 * extent) / 2
    square = cut(pixels, *(round(edge) for edge in (x - half, y - half, x + half, y + half)))
    return cv2.resize(square, (120, 120))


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

    def build(self, files: Sequence[Path]) -> tuple[Crop, "nn.Module"]:
        from .architectures.tddfa import load_tddfa

        return _crop, load_tddfa(pick(files, ".pth", ".pt", ".tar"), pick(files, ".pkl"))
