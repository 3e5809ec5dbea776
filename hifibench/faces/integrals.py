"""Area resizing of many rectangles at once. As a box filter, it needs one integral image."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn


class Integrals:
    """Of a batch of frames. Sums wrap at 2³², and their differences are still right.

    Pictures come as N×3×H×W, scaled as MTCNN takes them. Beyond its frame a picture is black:
    stretching the part inside, as the original does, misplaces the landmarks.
    """

    def __init__(self, frames: Tensor) -> None:
        self.count, self.height, self.width = frames.shape[:3]
        self.device = frames.device
        if frames.is_cpu:  # where OpenCV is ten times as quick
            each = [cv2.integral(frame, sdepth=cv2.CV_32S) for frame in frames.numpy()]
            sums = torch.from_numpy(each[0] if len(each) == 1 else np.stack(each))
        else:
            sums = nn.functional.pad(frames, (0, 0, 1, 0, 1, 0)).int().cumsum_(1).cumsum_(2)
        self._sums = sums.view(-1, 3)

    def resized(self, frames: Tensor, rectangles: Tensor, width: int, height: int) -> Tensor:
        """Rectangles of whole pixels, with the bins of torch's area resizing."""
        x = _bins(rectangles[:, 0, None], rectangles[:, 2, None], width)
        y = _bins(rectangles[:, 1, None], rectangles[:, 3, None], height)
        return self._means(frames, x, y)

    def level(self, size: tuple[int, int], part: Sequence[int]) -> Tensor:
        """A rectangle of every frame, once that is resized to `size`."""
        left, top, right, bottom = part
        zero = torch.zeros((1, 1), dtype=torch.long, device=self.device)
        x = _bins(zero, zero + self.width, size[0])[..., left:right]
        y = _bins(zero, zero + self.height, size[1])[..., top:bottom]
        return self._means(torch.arange(self.count, device=self.device), x, y)

    def _means(self, frames: Tensor, x: Tensor, y: Tensor) -> Tensor:
        width, height = x.shape[2], y.shape[2]
        sums = self._at(frames, x.flatten(1), y.flatten(1))
        sums = sums[:, height:] - sums[:, :height]
        areas = y.diff(dim=1).mT * x.diff(dim=1)
        return _scaled((sums[:, :, width:] - sums[:, :, :width]) / areas[..., None])

    def squares(self, frames: Tensor, centres: Tensor, sides: Tensor, size: int) -> Tensor:
        """At any place and scale, so that the picture moves smoothly with them."""
        steps = torch.linspace(-0.5, 0.5, size + 1, device=self.device)
        edges = centres[..., None] + 0.5 + sides[:, None, None] * steps
        below = edges.floor().long()
        x, y = torch.cat([below, below + 1], dim=2).unbind(1)
        sums = self._at(frames, x, y)
        sums = sums - sums[:, :1]
        sums = (sums - sums[:, :, :1]).double()
        across, down = (edges - below).double().unbind(1)
        sums = torch.lerp(*sums.chunk(2, dim=1), down[:, :, None, None])  # type: ignore[call-overload]
        sums = torch.lerp(*sums.chunk(2, dim=2), across[:, None, :, None])  # type: ignore[call-overload]
        return _scaled(
            sums.diff(dim=1).diff(dim=2).float() / (sides[:, None, None, None] / size) ** 2
        )

    def _at(self, frames: Tensor, x: Tensor, y: Tensor) -> Tensor:
        rows = (frames[:, None] * (self.height + 1) + y.clamp(0, self.height)) * (self.width + 1)
        places = rows[:, :, None] + x.clamp(0, self.width)[:, None, :]
        return self._sums.index_select(0, places.flatten()).view(*places.shape, 3)


def _bins(start: Tensor, end: Tensor, count: int) -> Tensor:
    """N×2×count: where each bin starts, and where it ends."""
    edges = torch.arange(count + 1, device=start.device) * (end - start)
    ends = edges[:, :-1] // count, (edges[:, 1:] + count - 1) // count
    return start[:, None] + torch.stack(ends, dim=1)


def _scaled(levels: Tensor) -> Tensor:
    return levels.sub_(127.5).div_(128).permute(0, 3, 1, 2)
