"""MTCNN's three networks over a batch of frames, in as many calls for any batch."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from ..core.arrays import Array
from .integrals import Integrals
from .refinement import Found, refined

_CELL, _STRIDE, _PYRAMID_STEP = 12, 2, 0.709
_THRESHOLDS = [math.log(p / (1 - p)) for p in (0.6, 0.7, 0.7)]
_MOST_CANDIDATES = 4096  # in one call of a network


class Cascade:
    def __init__(self, networks: Sequence[nn.Module]) -> None:
        """Each network gives box corrections first and two logits last."""
        self._proposal, self._refinement, self._output = networks

    def __call__(self, images: Integrals, smallest: float, windows: Array | None = None) -> Array:
        """A row for each face: its frame, its box, five points and a logit.

        `windows` limits each frame's search to a rectangle, on the whole frame's grid of cells.
        """
        if not len(found := self.unrefined(images, smallest, windows)):
            return found
        rows = torch.from_numpy(found).to(images.device, torch.float32)
        first = Found(rows[:, 0].long(), rows[:, 1:5], rows[:, 5:15].view(-1, 5, 2), rows[:, 15])
        return _outermost(_rows(refined(self._output, images, first)))

    def unrefined(self, images: Integrals, smallest: float, windows: Array | None = None) -> Array:
        """The same rows as the published three stages leave them."""
        whole = np.tile([0, 0, images.width, images.height], (images.count, 1))
        frames, boxes = self._propose(images, smallest, whole if windows is None else windows)
        if len(frames):
            moves, logits = _judge(self._refinement, images, frames, boxes, 24)
            kept = _suppress(boxes, logits, frames, 0.7, logits > _THRESHOLDS[1])
            frames, boxes = frames[kept], _squared(_moved(boxes[kept], moves[kept], 1))
        if not len(frames):
            return np.empty((0, 16))
        moves, shares, logits = _judge(self._output, images, frames, boxes, 48)
        sides = boxes[:, None, 2:] - boxes[:, None, :2] + 1
        points = sides * shares.view(-1, 2, 5).mT + boxes[:, None, :2] - 1
        return _outermost(_rows(Found(frames, _moved(boxes, moves, 1), points, logits)))

    def _propose(self, images: Integrals, smallest: float, windows: Array) -> tuple[Tensor, Tensor]:
        device = images.device
        scale, cells, outputs, inside = _CELL / smallest, list[Array](), [], []
        while min(images.width, images.height) * scale >= _CELL:
            size = int(images.width * scale + 1), int(images.height * scale + 1)
            parts = _parts(windows * scale, size)
            part = [*parts[:, :2].min(axis=0).tolist(), *parts[:, 2:].max(axis=0).tolist()]
            moves, logits = self._proposal(images.level(size, part))
            outputs.append(torch.cat([moves, logits[:, 1:] - logits[:, :1]], dim=1).flatten(2))
            y, x = np.indices(moves.shape[2:], np.float32).reshape(2, -1) * _STRIDE
            x, y = x + part[0], y + part[1]
            edges = np.floor(np.array([x + 1, y + 1, x + _CELL, y + _CELL]) / np.float32(scale))
            cells.append(np.vstack([edges, np.full_like(x, len(cells))]))
            left, top, right, bottom = parts.T[..., None] - [[[0]], [[0]], [[_CELL]], [[_CELL]]]
            inside.append((left <= x) & (x <= right + 1) & (top <= y) & (y <= bottom + 1))
            scale *= _PYRAMID_STEP
        output = torch.cat(outputs, dim=2).mT
        wanted = torch.from_numpy(np.hstack(inside)).to(device, non_blocking=True)
        frames, places = ((output[..., 4] >= _THRESHOLDS[0]) & wanted).nonzero().T
        cell = torch.from_numpy(np.hstack(cells).T).to(device, non_blocking=True)[places]
        boxes, (moves, logits) = cell[:, :4], output[frames, places].split(4, dim=1)
        kept = _suppress(boxes, logits[:, 0], frames * len(cells) + cell[:, 4], 0.5)
        kept = kept[_suppress(boxes[kept], logits[kept, 0], frames[kept], 0.7)]
        return frames[kept], _squared(_moved(boxes[kept], moves[kept], 0))


def _parts(windows: Array, size: tuple[int, int]) -> Array:
    """The pixels of one level that hold every cell whose centre is in a window."""
    start = ((windows[:, :2] - _CELL / 2) // _STRIDE * _STRIDE).clip(0)
    start = np.minimum(start, np.subtract(size, _CELL) // _STRIDE * _STRIDE)
    end = ((windows[:, 2:] + _CELL / 2) // _STRIDE + 1) * _STRIDE
    return np.hstack([start, np.minimum(end.clip(start + _CELL), size)]).astype(int)


def _judge(
    network: nn.Module, images: Integrals, frames: Tensor, boxes: Tensor, side: int
) -> list[Tensor]:
    edges = boxes.trunc().long()
    rectangles = torch.cat([edges[:, :2] - 1, edges[:, 2:].maximum(edges[:, :2])], dim=1)
    parts = zip(frames.split(_MOST_CANDIDATES), rectangles.split(_MOST_CANDIDATES), strict=True)
    *outputs, logits = map(
        torch.cat, zip(*(network(images.resized(*part, side, side)) for part in parts), strict=True)
    )
    return [*outputs, logits[:, 1] - logits[:, 0]]


def _rows(found: Found) -> Array:
    """Of those that pass the last threshold."""
    columns = found.frames[:, None], found.boxes, found.points.flatten(1), found.logits[:, None]
    rows = torch.cat(columns, dim=1).cpu().numpy().astype(float)
    return np.asarray(rows[rows[:, -1] > _THRESHOLDS[2]])


def _suppress(
    boxes: Tensor, logits: Tensor, groups: Tensor, overlap: float, among: Tensor | None = None
) -> Tensor:
    """The rows that non-maximum suppression keeps within each group."""
    if among is not None:
        rows = among.nonzero()[:, 0]
        return rows[_suppress(boxes[rows], logits[rows], groups[rows], overlap)]
    apart = boxes + groups.double()[:, None] * 1e6
    if not apart.is_cpu:
        from torchvision.ops import nms  # which takes a second to import

        return torch.as_tensor(nms(apart, logits.double(), overlap))
    rectangles = torch.cat([apart[:, :2], (apart[:, 2:] - apart[:, :2]).clamp(min=1e-6)], dim=1)
    kept = cv2.dnn.NMSBoxes(rectangles.tolist(), logits.tolist(), 0, overlap)
    return torch.as_tensor(kept, dtype=torch.long)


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
