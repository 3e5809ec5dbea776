"""Residual blocks with instance normalisation, plain or adaptive."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def activate(x: Tensor) -> Tensor:
    return functional.leaky_relu(x, 0.2)


def conv(before: int, after: int) -> nn.Conv2d:
    return nn.Conv2d(before, after, 3, padding=1)


def rescale(x: Tensor, factor: float) -> Tensor:
    """Average to shrink, interpolate bilinearly to enlarge."""
    if (factor := float(factor)) < 1:  # sizes are tensors while a graph is traced
        return functional.avg_pool2d(x, round(1 / factor))
    return x if factor == 1 else functional.interpolate(x, scale_factor=factor, mode="bilinear")


def blend(mask: Tensor, inside: Tensor, outside: Tensor) -> Tensor:
    return mask * inside + (1 - mask) * outside


def placed(module: nn.Module, device: str) -> None:
    """Move a module to a device, in the memory layout that convolutions run fastest in."""
    module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


class Norm(nn.Module):
    """Instance normalisation. With a `style` width it is AdaIN (Huang and Belongie 2017)."""

    def __init__(self, width: int, style: int = 0) -> None:
        super().__init__()
        self.adaptive = style > 0
        if self.adaptive:
            self.scale, self.shift = nn.Linear(style, width), nn.Linear(style, width)
            nn.init.ones_(self.scale.bias)

    def forward(self, x: Tensor, style: Tensor | None = None) -> Tensor:
        x = functional.instance_norm(x)
        if not self.adaptive:
            return x
        return torch.addcmul(
            self.shift(style)[..., None, None], x, self.scale(style)[..., None, None]
        )


class ResBlock(nn.Module):
    """Norm, activation and convolution twice, rescaled in between, plus a 1×1 shortcut."""

    def __init__(self, before: int, after: int, factor: float = 1, style: int = 0) -> None:
        super().__init__()
        self.factor = factor
        self.norm1, self.conv1 = Norm(before, style), conv(before, after)
        self.norm2, self.conv2 = Norm(after, style), conv(after, after)
        self.shortcut = nn.Conv2d(before, after, 1)

    def forward(self, x: Tensor, style: Tensor | None = None) -> Tensor:
        y = rescale(self.conv1(activate(self.norm1(x, style))), self.factor)
        y = self.conv2(activate(self.norm2(y, style)))
        return torch.add(y, rescale(self.shortcut(x), self.factor))
