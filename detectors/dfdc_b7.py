"""Selim Seferbekov's winner of the Deepfake Detection Challenge: HifiFace's "DFDC" detector."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from hifibench.core.arrays import Pixels
from hifibench.core.errors import InputError
from hifibench.faces.boxes import clipped
from hifibench.faces.face import Face, size_of
from hifibench.networks.network import VERDICT, Crop, TorchNetwork
from hifibench.weights.catalogue import Download, Weights

if TYPE_CHECKING:
    from torch import nn

_SIDE = 380
_HOME = "https://github.com/selimsef/dfdc_deepfake_challenge"
_FILES = [
    f"final_{seed}_DeepFakeClassifier_tf_efficientnet_b7_ns_0_{epoch}"
    for seed, epoch in ((111, 36), (555, 19), (777, 29), (777, 31), (888, 37), (888, 40), (999, 23))
]


def dfdc_crop(pixels: Pixels, face: Face) -> Pixels:
    left, top, right, bottom = (int(edge) for edge in face.box)
    across, down = (right - left) // 3, (bottom - top) // 3
    part = clipped(pixels, left - across, top - down, right + across, bottom + down)
    longest = max(size_of(part))
    scale = _SIDE / longest
    width, height = (_SIDE if n == longest else max(int(n * scale), 1) for n in size_of(part))
    x, y = (_SIDE - width) // 2, (_SIDE - height) // 2
    crop = np.zeros((_SIDE, _SIDE, 3), np.uint8)
    crop[y : y + height, x : x + width] = cv2.resize(
        part, (width, height), interpolation=cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA
    )
    return crop


class DfdcB7(TorchNetwork):
    """The mean P(fake) of however many checkpoints it is given."""

    weights = Weights(
        maker="Selim Seferbekov",
        address=_HOME,
        licence="MIT",
        megabytes=267 * len(_FILES),
        downloads=tuple(
            Download(file, f"{_HOME}/releases/download/0.0.1/{file}") for file in _FILES
        ),
    )
    outputs = VERDICT
    exportable = False  # its ONNX graph does not pass the check against the module

    def build(self, files: Sequence[Path]) -> tuple[Crop, "nn.Module"]:
        from .classifiers import load_b7s

        if not files:
            raise InputError(f"{self.kind} needs at least one checkpoint")
        return dfdc_crop, load_b7s(files)
