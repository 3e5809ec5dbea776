"""Small modules that several networks share."""

from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Normalise(nn.Module):
    """(x − mean) / deviation, by channel, for input in 0…1."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, mean: float | Sequence[float], deviation: float | Sequence[float]) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(-1, 1, 1), persistent=False)
        self.register_buffer("deviation", torch.tensor(deviation).view(-1, 1, 1), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.mean) / self.deviation


def imagenet_normalisation() -> Normalise:
    return Normalise((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


def signed_normalisation() -> Normalise:
    """To −1…1."""
    return Normalise(0.5, 0.5)


def sequence(**layers: nn.Module) -> nn.Sequential:
    """Layers in order, under the names that a checkpoint gives them."""
    return nn.Sequential(OrderedDict(layers))
