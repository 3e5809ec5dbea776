"""StyleGAN2's generator (Karras et al. 2020), in operations that need no compiled kernels."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

_MAPPING_RATE = 0.01


def _activate(x: Tensor) -> Tensor:
    return functional.leaky_relu(x, 0.2) * math.sqrt(2)


class EqualisedLinear(nn.Module):
    """Weights are scaled at each use, so that Adam moves every layer at one relative rate."""

    def __init__(self, before: int, after: int, bias: float = 0, rate: float = 1) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(after, before) / rate)
        self.bias = nn.Parameter(torch.full((after,), bias / rate))
        self.gain, self.rate = rate / math.sqrt(before), rate

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x, self.weight * self.gain, self.bias * self.rate)


class MappingNetwork(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            EqualisedLinear(width, width, rate=_MAPPING_RATE) for _ in range(depth)
        )

    def forward(self, z: Tensor) -> Tensor:
        w = functional.rms_norm(z.float(), z.shape[1:], eps=1e-8)
        for layer in self.layers:
            w = _activate(layer(w))
        return w


class ModulatedConv(nn.Module):
    """Scales activations in place of weights: the same function, with one kernel for a batch."""

    def __init__(self, before: int, after: int, style: int, side: int, up: bool = False) -> None:
        super().__init__()
        self.affine = EqualisedLinear(style, before, bias=1)
        self.weight = nn.Parameter(torch.randn(after, before, side, side))
        self.gain, self.up = 1 / math.sqrt(before * side**2), up

    def forward(self, x: Tensor, w: Tensor, demodulate: bool = True) -> Tensor:
        scales, weight = self.affine(w), self.weight * self.gain
        x = x * scales[:, :, None, None]
        if self.up:
            x = functional.conv_transpose2d(x, 4 * weight.transpose(0, 1), stride=2)
            # Three box filters make the [1, 3, 3, 1] blur. A depthwise convolution would too,
            # but its second derivative, which the path length needs, runs channel by channel.
            for padding in (1, 0, 0):
                x = functional.avg_pool2d(x, 2, 1, padding)
        else:
            x = functional.conv2d(x, weight, padding=weight.shape[2] // 2)
        if not demodulate:
            return x
        variance = functional.linear(scales.square(), weight.square().sum((2, 3)))
        return x * (variance + 1e-8).rsqrt()[:, :, None, None]


class _Layer(nn.Module):
    """Outside training the noise is a stored one, so that a swap depends on its faces alone."""

    noise: Tensor

    def __init__(self, before: int, after: int, style: int, size: int, up: bool) -> None:
        super().__init__()
        self.conv = ModulatedConv(before, after, style, 3, up)
        self.strength = nn.Parameter(torch.zeros(()))
        self.bias = nn.Parameter(torch.zeros(after, 1, 1))
        self.register_buffer("noise", torch.randn(1, size, size))

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        x = self.conv(x, w)
        noise = torch.randn_like(x[:, :1]) if self.training else self.noise
        return _activate(x + (noise * self.strength).to(x.dtype) + self.bias.to(x.dtype))


class _Block(nn.Module):
    """One resolution: its layers, and what it adds to the image."""

    def __init__(self, before: int | None, after: int, style: int, size: int) -> None:
        super().__init__()
        first = [] if before is None else [_Layer(before, after, style, size, up=True)]
        self.layers = nn.ModuleList([*first, _Layer(after, after, style, size, up=False)])
        self.rgb = ModulatedConv(after, 3, style, 1)
        self.rgb_bias = nn.Parameter(torch.zeros(3, 1, 1))

    def forward(self, x: Tensor, styles: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        for layer, w in zip(self.layers, styles, strict=False):
            x = layer(x, w)
        return x, self.rgb(x, styles[len(self.layers)], demodulate=False) + self.rgb_bias


class Synthesis(nn.Module):
    """From N × `styles` × width latents to RGB in about −1…1.

    The first of `widths` is the learned constant's, and each further one doubles the side.
    """

    def __init__(self, widths: Sequence[int], style: int, size: int, gain: float = 1) -> None:
        super().__init__()
        start = size >> (len(widths) - 1)
        self.styles = 2 * len(widths)
        self.constant = nn.Parameter(torch.randn(widths[0], start, start))
        self.blocks = nn.ModuleList(
            _Block(before, after, style, start << level)
            for level, (before, after) in enumerate(zip((None, *widths), widths, strict=False))
        )
        for name, parameter in self.named_parameters():
            if name.endswith(("affine.weight", "rgb.weight")):
                parameter.data.mul_(gain)

    def forward(self, latents: Tensor) -> Tensor:
        styles = latents.unbind(1)
        x = self.constant.expand(len(latents), -1, -1, -1).to(latents.dtype)
        x, image = self.blocks[0](x.contiguous(memory_format=torch.channels_last), styles)
        for level in range(1, len(self.blocks)):
            # A block's first layer shares its latent with the previous block's RGB layer.
            x, detail = self.blocks[level](x, styles[2 * level - 1 :])
            image = functional.interpolate(image, scale_factor=2, mode="bilinear") + detail
        return image  # type: ignore[no-any-return]
