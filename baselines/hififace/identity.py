"""The 3D shape-aware identity: the source's face with the target's expression and posture."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..common.frozen import Frozen
from .settings import Layout


class ShapeAwareIdentity(nn.Module):
    """Without a regressor, coefficients are rows of no values."""

    def __init__(self, layout: Layout, recogniser: Frozen, regressor: Frozen | None) -> None:
        super().__init__()
        self.layout, self.recogniser, self.regressor = layout, recogniser, regressor

    def embed(self, images: Tensor) -> Tensor:
        if self.layout.xuehy:
            images = functional.interpolate(images, 112, mode="bicubic")
        rows: Tensor = self.recogniser(images)
        return rows

    def regress(self, images: Tensor) -> Tensor:
        return self.regressor(images) if self.regressor else images.new_zeros(len(images), 0)

    def fuse(self, source: Tensor, target: Tensor) -> Tensor:
        """c_fuse, from the two faces' coefficients."""
        fused = target.clone()
        if self.regressor:
            shape = self.regressor.network.outputs["shape"]
            fused[:, shape] = source[:, shape]
        return fused

    def join(self, fused: Tensor, embedding: Tensor) -> Tensor:
        """v_sid."""
        unit = functional.normalize(self.recogniser.part(embedding, "identity"))
        parts = [self.regressor.part(fused, *self.layout.coefficients)] if self.regressor else []
        return torch.cat([*parts, unit * self.layout.identity_gain], dim=1)

    def encode(self, source: Tensor) -> Tensor:
        """All that is taken from a source: its coefficients, and then its embedding."""
        return torch.cat([self.regress(source), self.embed(source)], dim=1)

    def onto(self, codes: Tensor, target: Tensor) -> Tensor:
        own = self.regress(target)
        coefficients, embedding = codes.tensor_split([own.shape[1]], dim=1)
        return self.join(self.fuse(coefficients, own), embedding)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        return self.onto(self.encode(source), target)

    def width(self) -> int:
        size, device = self.layout.framing.size, next(self.parameters()).device
        blank = torch.zeros(1, 3, size, size, device=device)
        return int(self(blank, blank).shape[1])
