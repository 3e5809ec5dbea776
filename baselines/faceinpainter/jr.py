"""Stage two, the Joint Refinement Network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from ..common.layers import ResBlock, activate, conv, rescale
from .dictionaries import FeatureTransfer
from .settings import Refiner
from .sfi import Centred, unit_entries


@dataclass(frozen=True)
class Draft:
    """What Equation 14 takes, and what its dictionaries are matched against."""

    swap: Tensor  # Ŷ_st
    residual: Tensor | None  # ΔX_t
    identity: Tensor
    texture: Tensor  # of the whole target
    detail: Sequence[Tensor]  # frozen features of the enlarged swap, smallest first
    boxes: Tensor


class JrNet(nn.Module):
    """`detail` has the shapes of the frozen feature maps. Untrained, it enlarges the swap."""

    def __init__(
        self, settings: Refiner, codes: Mapping[str, int], detail: Sequence[torch.Size]
    ) -> None:
        super().__init__()
        widths, style = settings.widths, settings.style
        self.stem = conv(6 if settings.residual else 3, widths[3])
        self.down = nn.Sequential(*(ResBlock(*pair, 0.5) for pair in pairwise(widths[3::-1])))
        self.codes = nn.ModuleDict({"scene": Centred(codes["texture"])})
        self.blocks = nn.ModuleList(
            ResBlock(widths[0], widths[0], style=style) for _ in range(settings.blocks)
        )
        if self.blocks:
            self.fusion = nn.Sequential(
                nn.Linear(codes["identity"] + codes["texture"], style),
                nn.LeakyReLU(0.2),
                nn.Linear(style, style),
                nn.LeakyReLU(0.2),
            )
        self.transfers = nn.ModuleList(
            FeatureTransfer(settings.atoms, shape[1], shape[3], width)
            for shape, width in zip(detail, widths, strict=False)
        )
        self.up = nn.ModuleList(ResBlock(*pair, 2) for pair in pairwise(widths))
        self.head = conv(widths[4], 3)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def forward(self, draft: Draft) -> Tensor:
        images = [draft.swap * 2 - 1] + ([] if draft.residual is None else [draft.residual * 2])
        x = self.stem(torch.cat(images, dim=1))
        x = self.down(x)
        if self.blocks:
            codes = [unit_entries(draft.identity), self.codes["scene"](draft.texture)]
            style = self.fusion(torch.cat(codes, dim=1))
            for block in self.blocks:
                x = block(x, style)
        for level, block in enumerate(self.up):
            if self.transfers:
                x = self.transfers[level](x, draft.detail[level], draft.boxes)
            x = block(x)
        change: Tensor = self.head(activate(x)).float()
        return rescale(draft.swap, 2) + change / 2
