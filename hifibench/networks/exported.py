"""Running a torch module through ONNX Runtime, which is about twice as fast on a CPU."""

import io
import threading
import warnings
from typing import Any

import numpy as np
import torch
from torch import nn

from ..cache.shelf import Shelf
from ..core.arrays import Array
from ..core.once import Once
from ..core.progress import log
from ..weights.sessions import Session
from .network import Forward
from .runtime import torch_forward

TOLERANCE = 1e-4  # of the largest output, or of 1 if that is more
_LARGEST_BYTES = 1 << 30  # exporting holds several copies, and a graph ends at 2 GiB
_EXPORTING = threading.Lock()  # the exporter keeps global state


def exported_forward(module: nn.Module, name: str, graphs: Shelf, batches: bool = True) -> Forward:
    """Export on first use, and keep the graph on the shelf. A module whose graph cannot be made,
    or does not agree with it, stays in torch. Without `batches`, it gets one image at a time."""

    if sum(tensor.nbytes for tensor in module.state_dict().values()) > _LARGEST_BYTES:
        return torch_forward(module, "cpu")

    def compile_for(shape: tuple[int, ...]) -> Forward:
        if (graph := graphs.get(str(shape))) is None:
            graph = _checked_graph(module, name, shape, batches)
            if graph:  # a failure may pass, as when memory was short
                graphs.put(str(shape), graph)
                graphs.flush()
        return _graph_forward(graph, name) if graph else torch_forward(module, "cpu")

    compiled = Once(compile_for)
    return lambda crops: compiled(crops.shape[1:])(crops)


def _graph_forward(graph: bytes, name: str) -> Forward:
    session = Session(name, "cpu", graph)

    def forward(crops: Array) -> Array:
        return session.run(np.ascontiguousarray(crops.transpose(0, 3, 1, 2)) / np.float32(255))[0]

    return forward


def _checked_graph(module: nn.Module, name: str, shape: tuple[int, ...], batches: bool) -> bytes:
    """Tried on other input than it was traced with; empty if it fails."""
    height, width, channels = shape
    waves = np.sin(
        np.add.outer(np.arange(height) / 9, np.arange(width) / 14)[..., None] + np.arange(channels)
    )
    crops = (127 + np.multiply.outer([120, -60][: 1 + batches], waves)).astype(np.uint8)
    graph: Any = io.BytesIO()  # the tracing exporter takes streams, whatever its signature says
    try:
        with _EXPORTING, warnings.catch_warnings(action="ignore"), torch.no_grad():
            example = torch.zeros(1, channels, height, width)
            axes = {"images": {0: "batch"}} if batches else None
            torch.onnx.export(
                module, (example,), graph, dynamo=False, input_names=["images"], dynamic_axes=axes
            )
        expected = torch_forward(module, "cpu")(crops)
        error = np.abs(_graph_forward(graph.getvalue(), name)(crops) - expected).max()
        if error <= TOLERANCE * max(1, np.abs(expected).max()):
            return bytes(graph.getvalue())
        cause = f"its ONNX graph differs by {error:.1e}"
    except Exception as fault:  # plug-ins' modules can fail to export in any way
        cause = f"it cannot be exported ({type(fault).__name__})"
    log.info("%s runs in torch, because %s.", name, cause)
    return b""
