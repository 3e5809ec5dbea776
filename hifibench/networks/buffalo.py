"""The recogniser of insightface's buffalo_l: an IResNet-50 trained on WebFace600K."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..core.arrays import Array
from ..core.errors import InputError
from ..faces.align import ARCFACE_CROP
from ..faces.scrfd import buffalo_weights
from ..weights.onnx_files import graph_file
from .network import ALL, Model, Network


class Buffalo(Network):
    weights = buffalo_weights(
        "w600k_r50.onnx", "4c06341c33c2ca1f86781dab0e829f88ad5b64be9fba56e56bc9ebdefc619e43"
    )
    outputs = {"identity": ALL}
    runtime = "onnxruntime"

    def load(self, files: Sequence[Path], device: str) -> Model:
        from ..weights.sessions import Session

        session = Session(graph_file(files), device)

        def forward(crops: Array) -> Array:
            return session.rows(crops.transpose(0, 3, 1, 2) / np.float32(127.5) - 1)

        if (width := forward(np.zeros((1, 112, 112, 3))).shape[1]) != 512:
            raise InputError(f"{session.path}: not w600k_r50, which gives 512 values, not {width}")
        return Model(ARCFACE_CROP, forward)
