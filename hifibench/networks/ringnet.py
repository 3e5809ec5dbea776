"""RingNet (Sanyal et al. 2019): FLAME coefficients, and HifiFace's judge of shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.arrays import Array, Forward
from ..core.errors import InputError
from ..faces.batch import FaceBatch
from ..faces.boxes import Square
from ..faces.resampling import BatchCrop, Resizes, Warps
from ..weights.catalogue import Weights
from ..weights.onnx_files import graph_file
from .network import Model, Network

_SIDE = 224
# Upstream asks only for a loose crop. This is how its two sample images frame MTCNN's box.
_FRAMING = Square(1.95, (0, -0.115))


@dataclass(frozen=True)
class RingNetCrop(BatchCrop):
    def steps(self, faces: FaceBatch) -> list[Warps | Resizes]:
        squares = _FRAMING.around(faces.boxes).round().astype(int)
        start, side = squares[:, :2], (squares[:, 2:3] - squares[:, :1]).clip(1)
        return [Resizes(np.hstack([start, start + side]), (_SIDE, _SIDE), "linear", border="edge")]


def _open(files: Sequence[Path]) -> Forward:
    if any(file.suffix == ".onnx" for file in files):
        from ..weights.sessions import Session

        return Session(graph_file(files), "cpu").rows
    from .architectures.tensorflow import load_checkpoint

    return load_checkpoint(files, "input_images:0", "add_2:0")


class RingNet(Network):
    weights = Weights(
        maker="Sanyal et al., Max Planck Institute for Intelligent Systems",
        address="https://ringnet.is.tue.mpg.de",
        licence="stated both as MIT and as non-commercial research only",
        megabytes=None,  # not published
        manual="ring_6_68641.meta, ring_6_68641.index and ring_6_68641.data-00000-of-00001",
    )
    outputs = {"shape": slice(9, 109), "expression": slice(109, 159)}
    runtime = "cpu"

    def load(self, files: Sequence[Path], device: str) -> Model:
        graph = _open(files)

        def forward(crops: Array) -> Array:
            return graph(crops / np.float32(127.5) - 1)

        trial = forward(np.zeros((1, _SIDE, _SIDE, 3), np.uint8))
        if trial.shape != (1, 159) or not np.isfinite(trial).all():
            raise InputError(f"{files[0]}: not RingNet, which gives 159 finite values")
        return Model(RingNetCrop(), forward)
