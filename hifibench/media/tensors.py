"""Between pixels and a caller's batches of N×3×H×W."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Pixels
from ..core.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

UNIT = (0.0, 1.0)
_OVERSHOOT = 0.1  # of the range: what bicubic resizing can add at an edge


def as_tensor(frames: Sequence[Pixels], like: Tensor, span: tuple[float, float]) -> Tensor:
    """With the device and type of `like`."""
    import torch

    batch = torch.from_numpy(np.stack(frames)).to(like.device).permute(0, 3, 1, 2).contiguous()
    return (batch.float() / 255 * (span[1] - span[0]) + span[0]).to(like.dtype)


def as_pixels(batch: object, name: str, span: tuple[float, float], advice: str) -> list[Pixels]:
    """Rounded and clamped as torchvision's `save_image` does. `advice` is for another range."""
    import torch

    if not isinstance(batch, torch.Tensor):
        raise InputError(f"{name} must be a tensor of N×3×H×W, not {type(batch).__name__}")
    if batch.ndim != 4 or batch.shape[1] != 3 or 0 in batch.shape[2:]:
        raise InputError(f"{name} must have the shape N×3×H×W, not {tuple(batch.shape)}")
    if not batch.is_floating_point():
        raise InputError(f"{name} must hold floats in {span[0]:g}…{span[1]:g}, not {batch.dtype}")
    if not len(batch):
        return []
    values = batch.detach() if batch.dtype == torch.float64 else batch.detach().float()
    low, high = torch.stack(values.aminmax()).tolist()
    if not np.isfinite([low, high]).all():
        raise InputError(f"{name} holds NaN or infinite values")
    if max(span[0] - low, high - span[1]) > _OVERSHOOT * (span[1] - span[0]):
        raise InputError(
            f"{name} must lie in {span[0]:g}…{span[1]:g}, but spans {low:.3g}…{high:.3g}. {advice}"
        )
    levels = (values - span[0]).mul_(255 / (span[1] - span[0])).add_(0.5).clamp_(0, 255)
    return list(levels.to(torch.uint8).permute(0, 2, 3, 1).contiguous().cpu().numpy())
