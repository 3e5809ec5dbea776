"""Stage one, the Styled Face Inpainting Network."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..common.layers import ResBlock, blend, conv
from .encoders import Target
from .settings import Inpainter
from .stylegan import EqualisedLinear, MappingNetwork, Synthesis


def unit_entries(identity: Tensor) -> Tensor:
    """An identity code's direction, at a root mean square of one."""
    return functional.normalize(identity) * math.sqrt(identity.shape[1])


class Centred(nn.Module):
    """Brings a code to the scale of the others, by statistics of the training images."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(()))

    def fit(self, codes: Tensor) -> None:
        self.mean.copy_(codes.mean(0))
        self.deviation.copy_(codes.var(0, correction=0).mean().add(1e-8).sqrt())

    def forward(self, codes: Tensor) -> Tensor:
        return (codes - self.mean) / self.deviation


class _AttributeEncoder(nn.Module):
    """C_att of the paper's C′: the mean of each level of a trained pyramid."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.width = sum(widths[1:])
        self.stem = conv(3, widths[0])
        self.levels = nn.ModuleList(ResBlock(*pair, factor=0.5) for pair in pairwise(widths))

    def forward(self, images: Tensor) -> Tensor:
        x, codes = self.stem(images * 2 - 1), []
        for level in self.levels:
            x = level(x)
            codes.append(x.float().mean((2, 3)))
        return torch.cat(codes, dim=1)


class SfiNet(nn.Module):
    """`widths` are those of the identity, expression, pose and texture codes, by name."""

    path_mean: Tensor  # a in Equation 10

    def __init__(self, settings: Inpainter, size: int, widths: Mapping[str, int]) -> None:
        super().__init__()
        taken = [name for name in ("expression", "pose", "texture") if getattr(settings, name)]
        self.codes = nn.ModuleDict({name: Centred(widths[name]) for name in taken})
        self.encoder = _AttributeEncoder(settings.widths[::-1]) if settings.learned else None
        width = sum(widths[name] for name in ("identity", *taken))
        width += self.encoder.width if self.encoder else 0
        self.fusion = EqualisedLinear(width, settings.style)
        self.mapping = MappingNetwork(settings.style, settings.mapping)
        self.synthesis = Synthesis(settings.widths, settings.style, size, settings.initial_gain)
        self.register_buffer("path_mean", torch.zeros(()))

    def latents(self, identity: Tensor, target: Target) -> Tensor:
        """w, once for each layer."""
        codes = [centre(getattr(target, name)) for name, centre in self.codes.items()]
        codes += [self.encoder(target.image)] if self.encoder else []
        w: Tensor = self.mapping(self.fusion(torch.cat([unit_entries(identity), *codes], dim=1)))
        return w[:, None].expand(-1, self.synthesis.styles, -1)

    def paint(self, latents: Tensor, target: Target) -> Tensor:
        """Equation 3."""
        return blend(target.foreground, (self.synthesis(latents).float() + 1) / 2, target.image)

    def forward(self, identity: Tensor, target: Target) -> Tensor:
        return self.paint(self.latents(identity, target), target)
