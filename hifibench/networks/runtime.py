"""Running a torch module on stacked crops, in torch."""

import numpy as np
import torch
from torch import Tensor, nn

from ..core.arrays import Array, Forward
from ..core.devices import turn_on


def torch_forward(module: nn.Module, device: str, channels_last: bool = True) -> Forward:
    """The crops may also be a tensor. A batch that the device cannot hold is halved."""
    layout = torch.channels_last if channels_last else torch.contiguous_format
    module = module.eval().to(device, memory_format=layout)  # type: ignore[call-overload]
    fits = 1 << 30

    def attempt(crops: Array | Tensor) -> Array:
        batch = crops if isinstance(crops, Tensor) else torch.tensor(crops)
        with turn_on(device), torch.inference_mode():
            rows: Tensor = module(
                batch.to(device).permute(0, 3, 1, 2).contiguous(memory_format=layout) / 255
            )
            return rows.float().cpu().numpy()

    def forward(crops: Array) -> Array:
        nonlocal fits
        half = len(crops) // 2
        if len(crops) <= fits:
            try:
                return attempt(crops)
            except torch.OutOfMemoryError:
                if not half:
                    raise
                fits = half
        return np.concatenate([forward(crops[:half]), forward(crops[half:])])

    return forward
