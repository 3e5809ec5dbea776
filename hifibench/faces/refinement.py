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
    frames, boxes, points, logits = found
    rows = torch.arange(len(frames), device=images.device)
    centres, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]).amax(dim=1)
    quarters = torch.arange(4, device=images.device) * (math.pi / 2)
    angles = _square_around(points)[2][:, None] + quarters
    boxes, points, logits = _look(network, images, frames, centres, sides, angles)
    best = (logits + _CLEARLY * (quarters == 0)).argmax(dim=1)
    boxes, points = boxes[rows, best], points[rows, best]
    for _ in range(_PASSES - 1):
        centres, sides, angles = _square_around(points)
        boxes, points, logits = (
            part[:, 0] for part in _look(network, images, frames, centres, sides, angles[:, None])
        )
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
    """The box, points and logit for each face and each of its angles. Boxes stay upright."""
    count, turns = angles.shape
    cos, sin = angles.cos(), angles.sin()
    rotations = torch.stack([cos, sin, -sin, cos], dim=2).view(count, turns, 2, 2)
    steps = (torch.arange(_SIDE, device=images.device) * 2 + 1 - _SIDE) / _WIDE
    grid = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=2).view(-1, 2) @ rotations
    wide = images.squares(frames, centres, sides * _WIDE / _SIDE, _WIDE)
    views = nn.functional.grid_sample(wide, grid.view(count, -1, _SIDE, 2), align_corners=False)
    views = views.view(count, 3, turns, _SIDE, _SIDE).transpose(1, 2).flatten(0, 1)
    moves, shares, logits = network(views.contiguous(memory_format=torch.channels_last))

    def in_frame(offsets: Tensor) -> Tensor:
        return centres[:, None, None] + sides[:, None, None, None] * offsets @ rotations

    moves, scale = moves.view(count, turns, 2, 2), sides[:, None, None]
    middle = in_frame(moves.mean(dim=2, keepdim=True))[:, :, 0] + 0.5
    half = scale * (1 + moves[:, :, 1] - moves[:, :, 0]) / 2
    points = in_frame(shares.view(count, turns, 2, 5).mT - 0.5)
    return (
        torch.cat([middle - half, middle + half], dim=2),
        points,
        logits.diff().view(count, turns),
    )
