"""Selim Seferbekov's winner of the Deepfake Detection Challenge: HifiFace's "DFDC" detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hifibench.core.errors import InputError
from hifibench.faces.batch import FaceBatch
from hifibench.faces.resampling import BatchCrop, Resizes, Warps, clipped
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


@dataclass(frozen=True)
class DfdcCrop(BatchCrop):
    def steps(self, faces: FaceBatch) -> list[Warps | Resizes]:
        boxes = faces.boxes.astype(int)
        margins = (boxes[:, 2:] - boxes[:, :2]) // 3
        windows = clipped(boxes + np.hstack([-margins, margins]), faces.frame_size)
        sides = windows[:, 2:] - windows[:, :2]
        longest = sides.max(axis=1, keepdims=True)
        resized = np.where(sides == longest, _SIDE, (sides * (_SIDE / longest)).astype(int).clip(1))
        start = (_SIDE - resized) // 2
        places = np.hstack([start, start + resized])
        return [Resizes(windows, (_SIDE, _SIDE), "cubic-or-area", places=places)]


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

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .classifiers import load_b7s

        if not files:
            raise InputError(f"{self.kind} needs at least one checkpoint")
        return DfdcCrop(), load_b7s(files)
