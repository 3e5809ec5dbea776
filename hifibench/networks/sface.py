"""SFace (Zhong et al. 2021), as OpenCV Zoo publishes it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..core.arrays import Array
from ..core.errors import InputError
from ..faces.align import ARCFACE_CROP
from ..weights.catalogue import Download, Weights
from ..weights.onnx_files import graph_file
from .network import ALL, Model, Network

_FILE = "face_recognition_sface_2021dec.onnx"


class SFace(Network):
    weights = Weights(
        maker="Zhong et al. and OpenCV Zoo",
        address="https://huggingface.co/opencv/face_recognition_sface",
        licence="Apache-2.0",
        megabytes=39,
        downloads=(
            Download(
                _FILE,
                f"hf://opencv/face_recognition_sface/{_FILE}",
                "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
            ),
        ),
    )
    outputs = {"identity": ALL}
    runtime = "onnxruntime"

    def load(self, files: Sequence[Path], device: str) -> Model:
        from ..weights.sessions import Session

        session = Session(graph_file(files), device)

        def forward(crops: Array) -> Array:
            return session.rows(crops.transpose(0, 3, 1, 2))

        if (width := forward(np.zeros((1, 112, 112, 3))).shape[1]) != 128:
            raise InputError(f"{files[0]}: not SFace, which gives 128 values and not {width}")
        return Model(ARCFACE_CROP, forward)
