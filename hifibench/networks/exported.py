"""Running a torch module through ONNX Runtime, which on a CPU is up to twice as fast."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import nn

from ..cache.table import CacheTable
from ..core.arrays import Array, Forward
from ..core.progress import log
from ..weights.sessions import Session
from .runtime import torch_forward

TOLERANCE = 1e-4  # of the largest output, or of 1 if that is more
_LARGEST_BYTES = 1 << 30  # exporting holds several copies, and a graph ends at 2 GiB


def exported_forward(
    build: Callable[[], nn.Module],
    shape: tuple[int, ...],
    name: str,
    graphs: CacheTable,
    batches: bool = True,
) -> Forward:
    """For crops of this shape. Without `batches`, it gets one at a time.

    torch.export refuses a module that branches on its data. Such a module stays in torch, as does
    one whose graph disagrees with it. No other thread may run torch meanwhile.
    """
    if file := graphs.get_file(str(shape)):
        return _graph_forward(file, name)
    module = build()
    if sum(tensor.nbytes for tensor in module.state_dict().values()) > _LARGEST_BYTES:
        return torch_forward(module, "cpu")
    if not (graph := _checked_graph(module, shape, name, batches)):
        return torch_forward(module, "cpu")  # a failure is not kept: memory may have been short
    graphs.put_file(str(shape), graph)
    return _graph_forward(graph, name)


def _graph_forward(graph: bytes | Path, name: str) -> Forward:
    session = Session(name, "cpu", graph)

    def forward(crops: Array) -> Array:
        return session.run(np.ascontiguousarray(crops.transpose(0, 3, 1, 2)) / np.float32(255))[0]

    return forward


def _checked_graph(
    module: nn.Module, shape: tuple[int, ...], name: str, batches: bool
) -> bytes | None:
    height, width, channels = shape
    waves = np.sin(
        np.add.outer(np.arange(height) / 9, np.arange(width) / 14)[..., None] + np.arange(channels)
    )
    crops = (127 + np.multiply.outer([120, -60, 30], waves)).astype(np.uint8)
    try:
        with _quietly():
            example = torch.zeros(2 if batches else 1, channels, height, width)
            free = ({0: torch.export.Dim.DYNAMIC},) if batches else None
            program = torch.export.export(module, (example,), dynamic_shapes=free)
            converted = torch.onnx.export(program, verbose=False)
        assert converted is not None
        graph: bytes = converted.model_proto.SerializeToString()
        exported, eager = _graph_forward(graph, name), torch_forward(module, "cpu")
        trials = [crops[:1], crops] if batches else [crops[:1]]
        found, expected = (np.concatenate([*map(f, trials)]) for f in (exported, eager))
        if (error := np.abs(found - expected).max()) <= TOLERANCE * max(1, np.abs(expected).max()):
            return graph
        cause = f"its ONNX graph differs by {error:.1e}"
    except Exception as fault:  # a module can fail to export in any way
        cause = f"it cannot be exported ({type(fault).__name__})"
    log.info("%s runs in torch, because %s.", name, cause)
    return None


@contextmanager
def _quietly() -> Iterator[None]:
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            torch.no_grad(),
            torch.autocast("cpu", enabled=False),
        ):
            yield
    finally:
        logging.disable(before)
