"""Running a torch module on stacked crops, in torch."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..core.arrays import Array, Forward
from ..core.devices import turn_on


def torch_forward(module: nn.Module, device: str, channels_last: bool = True) -> Forward:
    """The crops may also be a tensor. A batch that the device cannot hold is halved."""
    layout = torch.channels_last if channels_last else torch.contiguous_format
    module = module.eval().to(device, memory_format=layout)  # type: ignore[call-overload]

    @halving
    def forward(crops: Array) -> Array:
        batch = crops if isinstance(crops, Tensor) else torch.tensor(crops)
        with turn_on(device), torch.inference_mode():
            rows: Tensor = module(
                batch.to(device).permute(0, 3, 1, 2).contiguous(memory_format=layout) / 255
            )
            return rows.float().cpu().numpy()

    return lambda crops: np.concatenate(forward(crops))


def halving[R](work: Callable[[Any], R], most: int = 1 << 30) -> Callable[[Any], list[R]]:
    """The results for the parts of a batch, each as large as the device has been found to hold."""

    def in_parts(batch: Any) -> list[R]:
        nonlocal most
        half = len(batch) // 2
        if len(batch) <= most:
            try:
                return [work(batch)]
            except torch.OutOfMemoryError:
                if not half:
                    raise
                most = half
        return in_parts(batch[:half]) + in_parts(batch[half:])

    return in_parts
