"""Running a TensorFlow 1 checkpoint on the CPU with OpenVINO, which needs no TensorFlow."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core.arrays import Array, Forward
from ...core.errors import InputError
from ...weights.catalogue import pick

_PARTS = ".meta", ".index", ".data-00000-of-00001"


def load_checkpoint(files: Sequence[Path], input_name: str, output_name: str) -> Forward:
    """The part of the graph between two tensors, run on one image at a time."""
    meta, *others = (pick(files, suffix) for suffix in _PARTS)
    if any(file != meta.with_suffix(file.suffix) for file in others):
        raise InputError(f"{meta}: the checkpoint's files must share one folder and one name")
    try:
        import openvino
        from openvino.frontend import FrontEndManager
    except ImportError:
        raise InputError(
            "reading a TensorFlow checkpoint needs OpenVINO: pip install 'hifibench[ringnet]'"
        ) from None
    try:
        # Only the front end can cut the graph before it meets the operations of training.
        reader = FrontEndManager().load_by_framework("tf")
        graph = reader.load(str(meta))
        place = graph.get_place_by_tensor_name
        graph.extract_subgraph([place(input_name)], [place(output_name)])
        compiled = openvino.Core().compile_model(
            reader.convert(graph), "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
        )
    except Exception as error:  # OpenVINO's errors share no other base
        cause = str(error).strip().rpartition("\n")[2]
        raise InputError(
            f"{meta}: not a whole checkpoint with {input_name} and {output_name}: {cause}"
        ) from None

    def forward(batch: Array) -> Array:
        request = compiled.create_infer_request()  # threads cannot share one
        try:
            return np.stack([request.infer(image[None])[0].ravel() for image in batch])
        except RuntimeError:
            raise InputError(f"{meta}: fails on input of shape {batch.shape[1:]}") from None

    return forward
