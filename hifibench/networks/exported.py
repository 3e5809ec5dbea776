"""Running a torch module through ONNX Runtime, which on a CPU is up to twice as fast."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from ..cache.table import CacheTable
from ..core.arrays import Array, Forward
from ..core.progress import log
from ..weights.sessions import Session
from .runtime import torch_forward

TOLERANCE = 1e-4  # of the largest output, or of 1 if that is more
_LARGEST_BYTES = 1 << 30  # exporting holds several copies, and a graph ends at 2 GiB

type Inputs = tuple[Tensor, ...]


def exported_forward(
    build: Callable[[], nn.Module], shape: tuple[int, ...], name: str, graphs: CacheTable
) -> Forward:
    """For crops of this shape. A module that gives no graph stays in torch."""
    if not (graph := graphs.get_file(str(shape))):
        module, images = build().eval(), trial_images(*shape)
        if not (made := _checked_graph(module, [(images,), (images[:1],)], name)):
            return torch_forward(module, "cpu")  # a failure is not kept: memory may have been short
        graphs.put_file(str(shape), made)
    session = Session(name, "cpu", graph or made)

    def forward(crops: Array) -> Array:
        return session.run(np.ascontiguousarray(crops.transpose(0, 3, 1, 2)) / np.float32(255))[0]

    return forward


def exported_call(module: nn.Module, trial: Inputs, name: str) -> Callable[..., Tensor]:
    """For inputs shaped as these. The graph is not kept."""
    if not (graph := _checked_graph(module, [trial], name)):
        return module
    session = Session(name, "cpu", graph, _names(trial))
    return lambda *inputs: torch.from_numpy(session.run(*_arrays(inputs))[0])


def trial_images(height: int, width: int, channels: int) -> Tensor:
    """Three smooth patterns in 0…1."""
    phases = torch.arange(height)[:, None] / 9 + torch.arange(width) / 14
    waves = (phases + torch.arange(channels)[:, None, None]).sin()
    return 0.5 + torch.tensor([0.47, -0.24, 0.12]).view(3, 1, 1, 1) * waves


def _checked_graph(module: nn.Module, trials: Sequence[Inputs], name: str) -> bytes | None:
    """With several trials, the batch's size is free.

    torch.export refuses a module that branches on its data, and a graph that disagrees with its
    module is dropped. No other thread may run torch meanwhile.
    """
    if sum(tensor.nbytes for tensor in module.state_dict().values()) > _LARGEST_BYTES:
        return None
    example, names = trials[0], _names(trials[0])
    try:
        with _quietly():
            free = tuple({0: torch.export.Dim.DYNAMIC} for _ in example) if trials[1:] else None
            program = torch.export.export(module, example, dynamic_shapes=free)
            converted = torch.onnx.export(program, input_names=names, verbose=False)
            expected = np.concatenate([module(*trial).float().numpy() for trial in trials])
        assert converted is not None
        graph: bytes = converted.model_proto.SerializeToString()
        session = Session(name, "cpu", graph, names)
        found = np.concatenate([session.run(*_arrays(trial))[0] for trial in trials])
        if (error := np.abs(found - expected).max()) <= TOLERANCE * max(1, np.abs(expected).max()):
            return graph
        cause = f"its ONNX graph differs by {error:.1e}"
    except Exception as fault:  # a module can fail to export in any way
        cause = f"it cannot be exported ({type(fault).__name__})"
    log.info("%s runs in torch, because %s.", name, cause)
    return None


def _names(inputs: Inputs) -> list[str]:
    return [f"input{n}" for n in range(len(inputs))]


def _arrays(inputs: Inputs) -> list[Array]:
    return [tensor.contiguous().numpy() for tensor in inputs]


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
