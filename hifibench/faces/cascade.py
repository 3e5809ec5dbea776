"""MTCNN's three networks over a batch of frames, in a number of calls that the batch leaves alone.

The boxes, thresholds and resampling are those of the original. Its area resizing is a box filter,
so one integral image for each frame serves the pyramid and every candidate.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torchvision.ops import nms

from ..core.arrays import Array

_CELL, _STRIDE, _PYRAMID_STEP = 12, 2, 0.709
_THRESHOLDS = [math.log(p / (1 - p)) for p in (0.6, 0.7, 0.7)]
_MOST_CANDIDATES = 8192  # in one call of a network


@dataclass(frozen=True)
class Detections:
    frames: Array  # the row of each face's frame
    boxes: Array
    points: Array
    logits: Array  # probabilities round to 1, and would tie


class Integrals:
    """For the mean of any rectangle. Sums wrap at 2³², and their differences are still right."""

    def __init__(self, frames: Tensor) -> None:
        self.count, self.height, self.width = frames.shape[:3]
        if frames.is_cpu:  # where OpenCV is ten times as quick
            each = [cv2.integral(frame, sdepth=cv2.CV_32S) for frame in frames.numpy()]
            sums = torch.from_numpy(each[0] if len(each) == 1 else np.stack(each))
        else:
            sums = nn.functional.pad(frames, (0, 0, 1, 0, 1, 0)).int().cumsum_(1).cumsum_(2)
        self._sums = sums.view(-1, 3)

    def resized(self, frames: Tensor, rectangles: Tensor, width: int, height: int) -> Tensor:
        """N×3×height×width, scaled as the networks take them."""
        left, right = _bins(rectangles[:, 0, None], rectangles[:, 2, None], width)
        top, bottom = _bins(rectangles[:, 1, None], rectangles[:, 3, None], height)
        rows = (frames[:, None] * (self.height + 1) + torch.stack([top, bottom])) * (self.width + 1)
        corners = rows[:, None, :, :, None] + torch.stack([left, right])[None, :, :, None, :]
        sums = self._sums.index_select(0, corners.flatten()).view(4, -1, height, width, 3)
        areas = (bottom - top)[:, :, None, None] * (right - left)[:, None, :, None]
        means = (sums[3] - sums[2] - sums[1] + sums[0]) / areas
        return ((means - 127.5) / 128).permute(0, 3, 1, 2)


class Cascade:
    def __init__(self, networks: Sequence[nn.Module]) -> None:
        """Each network gives box corrections first and two logits last."""
        self._proposal, self._refinement, self._output = networks

    def __call__(self, images: Integrals, smallest: float, device: torch.device) -> Detections:
        frames, boxes = self._propose(images, smallest, device)

        frames, boxes, (moves, logits) = self._judge(self._refinement, images, frames, boxes, 24)
        kept = _suppress(boxes, logits, frames, 0.7, logits > _THRESHOLDS[1])
        frames, boxes = frames[kept], _squared(_moved(boxes[kept], moves[kept], 1))

        frames, boxes, (moves, shares, logits) = self._judge(
            self._output, images, frames, boxes, 48
        )
        sides = boxes[:, None, 2:] - boxes[:, None, :2] + 1
        points = sides * shares.view(-1, 2, 5).mT + boxes[:, None, :2] - 1
        columns = frames[:, None], _moved(boxes, moves, 1), points.flatten(1), logits[:, None]
        found = torch.cat(columns, dim=1).cpu().numpy().astype(float)
        found = _outermost(found[found[:, -1] > _THRESHOLDS[2]])
        five = found[:, 5:15].reshape(-1, 5, 2)
        return Detections(found[:, 0].astype(int), found[:, 1:5], five, found[:, 15])

    def _propose(
        self, images: Integrals, smallest: float, device: torch.device
    ) -> tuple[Tensor, Tensor]:
        every = torch.arange(images.count, device=device)
        whole = torch.tensor([[0, 0, images.width, images.height]]).to(device, non_blocking=True)
        scale, cells, outputs = _CELL / smallest, list[Array](), []
        while min(images.width, images.height) * scale >= _CELL:
            size = int(images.width * scale + 1), int(images.height * scale + 1)
            moves, logits = self._proposal(images.resized(every, whole, *size))
            outputs.append(torch.cat([moves, logits[:, 1:] - logits[:, :1]], dim=1).flatten(2))
            y, x = np.indices(moves.shape[2:], np.float32).reshape(2, -1) * _STRIDE
            edges = np.floor(np.array([x + 1, y + 1, x + _CELL, y + _CELL]) / np.float32(scale))
            cells.append(np.vstack([edges, np.full_like(x, len(cells))]))
            scale *= _PYRAMID_STEP
        output = torch.cat(outputs, dim=2).mT
        frames, places = (output[..., 4] >= _THRESHOLDS[0]).nonzero().T
        cell = torch.from_numpy(np.hstack(cells).T).to(device, non_blocking=True)[places]
        boxes, (moves, logits) = cell[:, :4], output[frames, places].split(4, dim=1)
        kept = _suppress(boxes, logits[:, 0], frames * len(cells) + cell[:, 4], 0.5)
        kept = kept[_suppress(boxes[kept], logits[kept, 0], frames[kept], 0.7)]
        return frames[kept], _squared(_moved(boxes[kept], moves[kept], 0))

    def _judge(
        self, network: nn.Module, images: Integrals, frames: Tensor, boxes: Tensor, side: int
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        """The candidates that touch their frames, and what the network says of each."""
        edges = boxes.trunc().long()
        start, right, bottom = edges[:, :2].clamp(min=1) - 1, edges[:, 2], edges[:, 3]
        end = torch.stack([right.clamp(max=images.width), bottom.clamp(max=images.height)], dim=1)
        seen = (end > start).all(dim=1).nonzero()[:, 0]
        if not len(seen):  # the networks take no empty batch
            widths = (4, 10) if network is self._output else (4,)
            return (
                frames[seen],
                boxes[seen],
                [*(boxes.new_empty(0, n) for n in widths), boxes[seen, 0]],
            )
        rectangles = torch.cat([start, end], dim=1)
        parts = [
            network(images.resized(frames[part], rectangles[part], side, side))
            for part in seen.split(_MOST_CANDIDATES)
        ]
        *outputs, logits = map(torch.cat, zip(*parts, strict=True))
        return frames[seen], boxes[seen], [*outputs, logits[:, 1] - logits[:, 0]]


def _bins(start: Tensor, end: Tensor, count: int) -> tuple[Tensor, Tensor]:
    edges = torch.arange(count + 1, device=start.device) * (end - start)
    return start + edges[:, :-1] // count, start + (edges[:, 1:] + count - 1) // count


def _suppress(
    boxes: Tensor, logits: Tensor, groups: Tensor, overlap: float, among: Tensor | None = None
) -> Tensor:
    """The rows that non-maximum suppression keeps within each group."""
    if among is not None:
        rows = among.nonzero()[:, 0]
        return rows[_suppress(boxes[rows], logits[rows], groups[rows], overlap)]
    kept: Tensor = nms(boxes + groups.double()[:, None] * 1e6, logits.double(), overlap)
    return kept


def _moved(boxes: Tensor, moves: Tensor, extra: int) -> Tensor:
    return boxes + moves * (boxes[:, 2:] - boxes[:, :2] + extra).repeat(1, 2)


def _squared(boxes: Tensor) -> Tensor:
    sides = boxes[:, 2:] - boxes[:, :2]
    side = sides.amax(dim=1, keepdim=True)
    start = boxes[:, :2] + sides * 0.5 - side * 0.5
    return torch.cat([start, start + side], dim=1)


def _outermost(found: Array) -> Array:
    """Suppress faces that lie mostly inside a surer one of their frame, or around one."""
    found = found[np.lexsort((-found[:, -1], found[:, 0]))]
    first, second = np.nonzero(np.triu(found[:, None, 0] == found[:, 0], 1))
    a, b = found[first, 1:5], found[second, 1:5]
    shared = (np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2]) + 1).clip(0).prod(1)
    close = shared > 0.7 * np.minimum(*((r[:, 2:] - r[:, :2] + 1).prod(1) for r in (a, b)))
    kept = np.ones(len(found), bool)
    while True:  # a face that is suppressed suppresses no other
        beaten = np.bincount(second[close & kept[first]], minlength=len(found)) > 0
        if (kept != beaten).all():
            return np.asarray(found[kept])
        kept = ~beaten
