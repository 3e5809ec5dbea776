"""Dictionary feature transfer (Li et al. 2020): a face's parts borrow detail from sharp ones."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..common.layers import conv
from .geometry import PARTS, cut_patches, paste_patches

# The sides of an eye's, an eye's, the nose's and the mouth's atoms, on a map of side 256.
_ATOM_SIDES = (40, 40, 25, 55)


def atom_sides(map_side: int) -> list[int]:
    return [max(2, side * map_side // 256) for side in _ATOM_SIDES]


def part_patches(features: Tensor, boxes: Tensor) -> list[Tensor]:
    """Each part's features at the size of its atoms."""
    sides = atom_sides(features.shape[3])
    return [cut_patches(features, boxes[:, part], sides[part]) for part in range(len(PARTS))]


def standardise(patches: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Patches with each channel at mean 0 and deviation 1, and the means and deviations."""
    variance, mean = torch.var_mean(patches, (2, 3), correction=0, keepdim=True)
    deviation = (variance + 1e-5).sqrt()
    return (patches - mean) / deviation, mean, deviation


def match(patches: Tensor, atoms: Tensor) -> Tensor:
    """For each patch, the atom with the largest inner product once it has the patch's statistics.

    The atoms are standardised, so that product is Σ deviation² · ⟨standard patch, atom⟩ over the
    channels plus a constant: one matrix product, and no restyled dictionary for each image.
    """
    standard, mean, deviation = standardise(patches.float())
    with torch.autocast(patches.device.type, enabled=False):
        scores = (standard * deviation.square()).flatten(1) @ atoms.flatten(1).T
    return atoms[scores.argmax(1)].reshape(patches.shape) * deviation + mean


def _two_convolutions(before: int, between: int, after: int) -> nn.Sequential:
    return nn.Sequential(conv(before, between), nn.LeakyReLU(0.2), conv(between, after))


class _Dictionary(nn.Module):
    """One part's atoms at one scale, and how far to trust them."""

    atoms: Tensor

    def __init__(self, count: int, channels: int, side: int, width: int) -> None:
        super().__init__()
        self.register_buffer("atoms", torch.zeros(count, channels * side**2))
        self.confidence = _two_convolutions(channels, width, channels)

    def forward(self, patches: Tensor) -> Tensor:
        """What to add to the patches."""
        found = match(patches, self.atoms)
        confidence: Tensor = self.confidence(found - patches).sigmoid()
        return found * confidence


class FeatureTransfer(nn.Module):
    """At one scale: restore the parts in frozen features, and let those modulate the decoder's."""

    def __init__(self, atoms: int, channels: int, side: int, width: int) -> None:
        super().__init__()
        self.parts = nn.ModuleList(_Dictionary(atoms, channels, s, width) for s in atom_sides(side))
        self.scale = _two_convolutions(channels, width, width)
        self.shift = _two_convolutions(channels, width, width)

    def fill(self, atoms: Mapping[str, Tensor]) -> None:
        """Take each part's standardised atoms, by its name."""
        for index, part in enumerate(PARTS):
            self.get_buffer(f"parts.{index}.atoms").copy_(atoms[part].flatten(1))

    def restore(self, features: Tensor, boxes: Tensor) -> Tensor:
        for part, patches in enumerate(part_patches(features, boxes)):
            added = paste_patches(self.parts[part](patches), boxes[:, part], features.shape[3])
            features = features + added.to(features.dtype)
        return features

    def forward(self, x: Tensor, features: Tensor, boxes: Tensor) -> Tensor:
        restored = self.restore(features, boxes)
        # Frozen features come in any magnitude, and a product of four scales would compound it.
        restored = functional.group_norm(restored, 1)
        modulated: Tensor = x * (1 + self.scale(restored)) + self.shift(restored)
        return modulated
