"""RingNet (Sanyal et al. 2019): FLAME coefficients, and HifiFace's judge of shape."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ..core.arrays import Array, Pixels
from ..core.errors import InputError
from ..faces.boxes import Square
from ..faces.face import Face
from ..weights.catalogue import Weights
from ..weights.onnx_files import graph_file
from .network import Forward, Model, Network

_SIDE = 224
# Upstream asks only for a loose crop. This is how its two sample images frame MTCNN's box.
_FRAMING = Square(1.95, (0, -0.115))


def ringnet_crop(pixels: Pixels, face: Face) -> Pixels:
    left, top, right, _ = _FRAMING.around(face.box).round().astype(int)
    steps = np.arange(max(right - left, 1))
    # Clipped indices repeat the frame's edge, as upstream does.
    square: Pixels = pixels.take(top + steps, 0, mode="clip").take(left + steps, 1, mode="clip")
    return cv2.resize(square, (_SIDE, _SIDE))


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
        return Model(ringnet_crop, forward)
