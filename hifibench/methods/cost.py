"""What one swap costs: parameters, multiply-accumulates and time."""

import time
from collections.abc import Mapping
from pathlib import Path

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from ..core.precision import full_precision
from ..faces.face import Size
from ..weights.checkpoints import Cost, Header
from .architecture import Architecture

_WARM_UP = 2


def _images(size: Size) -> torch.Tensor:
    return torch.rand(2, 1, 3, size[1], size[0], generator=torch.Generator().manual_seed(0))


def count_cost(module: nn.Module, size: Size) -> Cost:
    """Convolutions and matrix products count, as is usual; norms and activations do not."""
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        module.eval()(*_images(size))
    parameters = sum(parameter.numel() for parameter in module.parameters())
    return Cost(parameters=parameters, macs=counter.get_total_flops() // 2)


def with_cost(header: Header, tensors: Mapping[str, torch.Tensor], path: Path) -> Header:
    """Complete a generator's header, which also proves that its checkpoint will load."""
    architecture = Architecture.named(header.kind, **header.settings)
    module = architecture.build({key: tensor.cpu() for key, tensor in tensors.items()}, path)
    return header.model_copy(update={"cost": count_cost(module, architecture.crop().size)})


def frames_per_second(module: nn.Module, size: Size, device: str, frames: int) -> float:
    """From crops to crop, one at a time in float32, by the median frame."""
    module, images, seconds = module.eval().to(device), _images(size).to(device), []
    with torch.inference_mode(), full_precision():
        for _ in range(_WARM_UP + frames):
            start = time.perf_counter()
            module(*images).cpu()  # the copy waits for a GPU to finish
            seconds.append(time.perf_counter() - start)
    return 1 / sorted(seconds[_WARM_UP:])[frames // 2]
