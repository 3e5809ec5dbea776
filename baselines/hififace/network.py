"""The trained part of HifiFace: encoder, decoder and Semantic Facial Fusion."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..common.layers import ResBlock, activate, blend, conv, rescale
from .settings import Layout

_FUSED_AFTER = 2  # encoder blocks, so at a quarter of the size


class Result(NamedTuple):
    image: Tensor  # I_r
    low: Tensor  # I_low
    mask: Tensor  # M_r
    low_mask: Tensor  # M_low
    raw: Tensor  # I_out


class GeneratorNet(nn.Module):
    """Images are RGB in 0…1. `style` is the width of the shape-aware identity."""

    def __init__(self, layout: Layout, style: int) -> None:
        super().__init__()
        self.layout = layout
        widths, flat = layout.encoder, [(layout.encoder[-1],) * 2] * layout.bottleneck
        fused, last = widths[_FUSED_AFTER], layout.upsampling[-1]
        self.stem = conv(3, widths[0])
        self.encoder = nn.ModuleList(
            [*(ResBlock(*p, 1 / 2) for p in pairwise(widths)), *(ResBlock(*p) for p in flat)]
        )
        self.decoder = nn.ModuleList(
            [
                *(ResBlock(*p, 1, style) for p in flat),
                *(ResBlock(*p, 2, style) for p in pairwise(widths[_FUSED_AFTER:][::-1])),
            ]
        )
        self.sigma = ResBlock(fused, fused) if layout.fusion in ("sff", "concat") else None
        joined = 2 * fused if layout.fusion == "concat" else fused
        self.refiner = nn.ModuleList(ResBlock(width, fused, 1, style) for width in (joined, fused))
        self.upsampler = nn.Sequential(
            *(ResBlock(*p, 2) for p in pairwise((fused, *layout.upsampling)))
        )
        self.to_low, self.to_image = conv(fused, 3), conv(last, 3)
        masked = layout.fusion != "bare"
        self.to_low_mask = conv(fused, 1) if masked else None
        self.to_mask = conv(last, 1) if masked else None

    def forward(self, target: Tensor, identity: Tensor, backdrop: Tensor | None = None) -> Result:
        """The swap is blended into `backdrop`: the target, or a restored copy of it."""
        backdrop = target if backdrop is None else backdrop
        x = self.stem(rescale(target, self.layout.input_size / target.shape[-1]))
        for block in self.encoder[:_FUSED_AFTER]:
            x = block(x)
        encoded = x
        for block in self.encoder[_FUSED_AFTER:]:
            x = block(x)
        for block in self.decoder:
            x = block(x, identity)
        low_mask = _mask(self.to_low_mask, x)
        x = self._fuse(x, encoded, low_mask)
        for block in self.refiner:
            x = block(x, identity)
        x = activate(x)
        low = blend(low_mask, self.to_low(x), self._reduce(backdrop, x.shape[-1]))
        x = activate(self.upsampler(x))
        mask, raw = _mask(self.to_mask, x), self.to_image(x).float()
        return Result(blend(mask, raw, backdrop), low, mask, low_mask, raw)  # Equation 3

    def _fuse(self, decoded: Tensor, encoded: Tensor, mask: Tensor) -> Tensor:
        if self.sigma is None:
            return decoded
        if self.layout.fusion == "concat":
            return torch.cat([decoded, self.sigma(encoded)], dim=1)
        return blend(mask.to(decoded.dtype), decoded, self.sigma(encoded))  # Equation 2

    def _reduce(self, images: Tensor, side: int) -> Tensor:
        step = images.shape[-1] // side
        return images[..., ::step, ::step] if self.layout.xuehy else rescale(images, 1 / step)


def _mask(head: nn.Module | None, features: Tensor) -> Tensor:
    if head is None:
        return torch.ones_like(features[:, :1], dtype=torch.float32)
    return torch.sigmoid(head(features).float())
