"""Steadying MTCNN's faces, by running its last network again on a square around the landmarks.

The cascade's own answer depends on which of several nearly tied boxes has won, and on whole
pixels. These squares lie at fractions of a pixel and turn with the face, so the points settle.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .integrals import Integrals

_PASSES = 3
_SIDE = 48
_WIDE = 68  # a picture of this side holds the network's square at any angle
_SURE, _SETTLED = 5.0, 0.1  # a logit, and a move in sides, that spare a face the other orientations
_CLEARLY = 0.25  # by how many logits another orientation must beat the cascade's own
# The cascade's usual square, by the points' spread around their mean, and by the way from the
# eyes to the mouth; and how far above that mean its centre is, as a share of its side.
_SPREADS, _DROPS, _RAISED = 4.6, 2.67, 0.076


class Found(NamedTuple):
    frames: Tensor  # the row of each face's frame
    boxes: Tensor
    points: Tensor
    logits: Tensor  # probabilities round to 1, and would tie


def refined(network: nn.Module, images: Integrals, found: Found) -> Found:
    """A face that lies on its side or its head comes back so, with its points in their order."""
    frames, boxes, first, _ = found
    centres, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]).amax(dim=1)
    angles = _square_around(first)[2]
    _, points, logits = _look(network, images, frames, centres, sides, angles)
    moved = (points - first).norm(dim=2).mean(dim=1) > _SETTLED * sides
    if len(unsure := ((logits < _SURE) | moved).nonzero()[:, 0]):
        each = unsure.repeat_interleave(4)
        quarters = torch.arange(len(each), device=images.device) % 4
        square = centres[each], sides[each], angles[each] + quarters * (math.pi / 2)
        _, turned, logits = _look(network, images, frames[each], *square)
        best = (logits + _CLEARLY * (quarters == 0)).view(-1, 4).argmax(dim=1)
        points[unsure] = turned.view(-1, 4, 5, 2)[torch.arange(len(best), device=best.device), best]
    for _ in range(_PASSES - 1):
        boxes, points, logits = _look(network, images, frames, *_square_around(points))
    return Found(frames, boxes, points, logits)


def _square_around(points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Its size follows the way from the eyes to the mouth where a profile has narrowed the rest."""
    centres = points.mean(dim=1)
    down = points[:, 3:].mean(dim=1) - points[:, :2].mean(dim=1)
    spread = (points - centres[:, None]).square().sum(dim=2).mean(dim=1).sqrt()
    sides = torch.maximum(_SPREADS * spread, _DROPS * down.norm(dim=1)).clamp(min=4)
    return (
        centres - _RAISED * sides[:, None] * nn.functional.normalize(down),
        sides,
        torch.atan2(-down[:, 0], down[:, 1]),
    )


def _look(
    network: nn.Module,
    images: Integrals,
    frames: Tensor,
    centres: Tensor,
    sides: Tensor,
    angles: Tensor,
) -> tuple[Tensor, Tensor, Tensor]:
    """The box, points and logit for each turned square. Boxes stay upright."""
    cos, sin = angles.cos(), angles.sin()
    rotations = torch.stack([cos, sin, -sin, cos], dim=1).view(-1, 2, 2)
    steps = (torch.arange(_SIDE, device=images.device) * 2 + 1 - _SIDE) / _WIDE
    grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=2).view(-1, 2) @ rotations
    wide = images.squares(frames, centres, sides * _WIDE / _SIDE, _WIDE)
    views = nn.functional.grid_sample(wide, grid.view(-1, _SIDE, _SIDE, 2), align_corners=False)
    moves, shares, logits = network(views.contiguous(memory_format=torch.channels_last))

    def in_frame(offsets: Tensor) -> Tensor:
        return centres[:, None] + sides[:, None, None] * offsets @ rotations

    moves = moves.view(-1, 2, 2)
    middle = in_frame(moves.mean(dim=1, keepdim=True))[:, 0] + 0.5
    half = sides[:, None] * (1 + moves[:, 1] - moves[:, 0]) / 2
    points = in_frame(shares.view(-1, 2, 5).mT - 0.5)
    return torch.cat([middle - half, middle + half], dim=1), points, logits.diff()[:, 0]
