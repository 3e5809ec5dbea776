"""Running a torch module on stacked crops, in torch."""

import threading
from contextlib import nullcontext

import numpy as np
import torch
from torch import nn

from ..core.arrays import Array
from .network import Forward

# A GPU takes one batch at a time, which bounds its memory, while other workers prepare theirs.
_GPU_TURN = threading.Lock()


def torch_forward(module: nn.Module, device: str) -> Forward:
    module = module.eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    on_gpu = device != "cpu"
    turn = _GPU_TURN if on_gpu else nullcontext()
    fits = 1 << 30

    def attempt(crops: Array) -> Array:
        batch = torch.tensor(crops).pin_memory() if on_gpu else torch.tensor(crops)
        with turn, torch.inference_mode():
            images = batch.to(device, non_blocking=True).permute(0, 3, 1, 2) / 255
            rows: torch.Tensor = module(images)
            return rows.float().cpu().numpy()

    def forward(crops: Array) -> Array:
        nonlocal fits
        if len(crops) <= fits:
            try:
                return attempt(crops)
            except torch.OutOfMemoryError:
                if len(crops) == 1:
                    raise
                fits = len(crops) // 2
        return np.concatenate([forward(half) for half in np.array_split(crops, 2)])

    return forward
