"""Running a torch module on stacked crops."""

import torch
from torch import nn

from ..core.arrays import Array
from .network import Forward


def torch_forward(module: nn.Module, device: str) -> Forward:
    module = module.eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(crops: Array) -> Array:
        with torch.inference_mode():
            images = torch.from_numpy(crops).to(device).permute(0, 3, 1, 2) / 255
            rows: torch.Tensor = module(images)
            return rows.float().cpu().numpy()

    return forward
