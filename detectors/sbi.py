"""The detector trained on self-blended images (Shiohara and Yamasaki 2022)."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import cv2

from hifibench.core.arrays import Pixels
from hifibench.faces.boxes import clipped
from hifibench.faces.face import Face
from hifibench.networks.network import VERDICT, Crop, TorchNetwork
from hifibench.weights.catalogue import Download, Weights, drive, pick

if TYPE_CHECKING:
    from torch import nn


def sbi_crop(pixels: Pixels, face: Face) -> Pixels:
    start, end = face.box[:2], face.box[2:]
    margin = (end - start) / 8
    return cv2.resize(clipped(pixels, *(start - margin), *(end + margin + 1)), (380, 380))


class Sbi(TorchNetwork):
    weights = Weights(
        maker="Shiohara and Yamasaki",
        address="https://github.com/mapooon/SelfBlendedImages",
        licence="research only",
        megabytes=71,
        downloads=(Download("FFraw.tar", drive("12sLyqBp0VFwdpA-oZLdIOkOTkz_ZnIhV")),),
    )
    outputs = VERDICT
    exportable = False  # in ONNX Runtime its output drifts by over 1e-4

    def build(self, files: Sequence[Path]) -> tuple[Crop, "nn.Module"]:
        from .classifiers import load_sbi

        return sbi_crop, load_sbi(pick(files))
