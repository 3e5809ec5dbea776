"""Cutting and pasting a batch of crops in torch, within a grey level of OpenCV and Pillow.

Every crop gathers a window of its frame and filters that along each axis, which is two matrix
products. A warp then samples the result.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..core.arrays import Array, Pixels
from .align import pasted_place
from .batch import FrameBatch
from .face import Size
from .resampling import CropStep, Kernel, Resizes, SharpWarps, Warps
from .warps import LARGE, invert, sharp_steps, smoothing, transform

_WINDOW_VALUES = 1 << 28  # a gigabyte of floats at a time
_CUBIC_REACH = 2


def cut_batch(frames: Tensor, rows: Array, steps: Sequence[CropStep]) -> Tensor:
    """From the frames with these rows in N×H×W×3 bytes, to their crops likewise."""
    for step in steps:
        source = _Frames(frames, rows)
        if isinstance(step, SharpWarps):
            crops = _sharp(source, step.matrices, [step.size] * len(rows), step.beyond)
        else:
            crops = _warped(source, step) if isinstance(step, Warps) else _resized(source, step)
        frames, rows = crops.permute(0, 2, 3, 1).to(torch.uint8), np.arange(len(rows))
    return frames


def paste_batch(crops: Tensor, masks: Tensor, frames: FrameBatch, matrices: Array) -> list[Pixels]:
    """`paste_back` for N×h×w×3 bytes and N×1×h×w masks. Only what changes leaves the device."""
    rows, size = np.arange(len(crops)), (crops.shape[2], crops.shape[1])
    places, backs = map(
        np.array, zip(*(pasted_place(size, frames.size, m) for m in matrices), strict=True)
    )
    sizes = [(width, height) for width, height in (places[:, 2:] - places[:, :2]).tolist()]
    faces, below = _sharp(_Frames(crops, rows), backs, sizes, LARGE), _Frames(frames.tensor, rows)
    widest = faces.shape[3], faces.shape[2]
    weights = _sampled(masks, below.places(invert(backs), widest), "bilinear", "zeros")
    blended = below.in_parts(
        *below.positions(places[:, :2], widest),
        lambda windows, part: _levels(windows.lerp(faces[part], weights[part])).byte(),
    )
    changed = blended.permute(0, 2, 3, 1).contiguous().cpu().numpy()
    pasted = [frame.copy() for frame in frames.frames]
    for frame, window, (left, top, right, bottom) in zip(pasted, changed, places, strict=True):
        frame[top:bottom, left:right] = window[: bottom - top, : right - left]
    return pasted


class _Frames:
    def __init__(self, frames: Tensor, rows: Array) -> None:
        self.frames, self.size = frames, (frames.shape[2], frames.shape[1])
        self.rows = self.sent(rows)

    def sent(self, array: Array) -> Tensor:
        dtype = torch.float32 if array.dtype.kind == "f" else None
        return torch.tensor(array, dtype=dtype).to(self.frames.device, non_blocking=True)

    def positions(self, starts: Array, size: Size) -> tuple[Tensor, Tensor]:
        """The columns and the rows of windows that start at these corners."""
        origin = self.sent(starts)
        x, y = (origin[:, a, None] + torch.arange(size[a], device=origin.device) for a in (0, 1))
        return x, y

    def places(self, back: Array, size: Size) -> Tensor:
        """N×H×W×2: where each matrix takes the pixels of an image of `size`."""
        axes = (torch.arange(n, device=self.frames.device) for n in size)
        x, y = (grid[..., None] for grid in torch.meshgrid(*axes, indexing="xy"))
        across, down, shift = self.sent(back)[:, None, None].unbind(4)
        return x * across + y * down + shift

    def in_parts(self, x: Tensor, y: Tensor, work: Callable[[Tensor, slice], Tensor]) -> Tensor:
        """`work` gets N×3×H×W windows at these positions, black outside the frame."""
        step, results = max(1, _WINDOW_VALUES // (3 * x.shape[1] * y.shape[1])), []
        for part in (slice(start, start + step) for start in range(0, len(x), step)):
            across, down = x[part, None, :], y[part, :, None]
            near = down.clamp(0, self.size[1] - 1), across.clamp(0, self.size[0] - 1)
            inside = (near[0] == down) & (near[1] == across)
            windows = self.frames[self.rows[part, None, None], near[0], near[1]] * inside[..., None]
            results.append(work(windows.permute(0, 3, 1, 2).float(), part))
        return torch.cat(results)


def _warped(source: _Frames, warps: Warps) -> Tensor:
    (width, height), back = warps.size, invert(warps.matrices)
    sigmas = smoothing(warps.matrices) if warps.smooth else np.zeros(len(back))
    corners = transform(np.array([(0, 0), (width, 0), (0, height), (width, height)]), back)
    corners = corners.clip(-1, source.size)
    margin = np.ceil(3 * sigmas[:, None]) + 3
    starts = np.floor(corners.min(axis=1) - margin).astype(int)
    lengths = (np.ceil(corners.max(axis=1) + margin) - starts).max(axis=0).astype(int)
    origin, sigma = source.sent(starts), source.sent(sigmas)
    (x, y), places = source.positions(starts, tuple(lengths)), source.places(back, warps.size)
    if warps.smooth:  # OpenCV's blur mirrors the frame's edge, and its warp repeats it
        x, y = (
            (n - 1 - (n - 1 - p.abs()).abs()).clamp(0)
            for p, n in zip((x, y), source.size, strict=True)
        )
        places = places.clamp(min=0).minimum(source.sent(np.array(source.size, float)) - 1)
    places = places - origin[:, None, None]

    def sample(windows: Tensor, part: slice) -> Tensor:
        if sigmas.any():
            across, down = (_gaussian(length, sigma[part]) for length in lengths)
            windows = _levels(down[:, None] @ windows @ across[:, None].mT)
        return _levels(_sampled(windows, places[part], "bilinear", "zeros"))

    return source.in_parts(x, y, sample)


def _sharp(source: _Frames, matrices: Array, sizes: Sequence[Size], beyond: float) -> Tensor:
    """Each `sharp_warp`, in the top left of an image as large as the largest."""
    steps = (sharp_steps(source.size, *both, beyond) for both in zip(matrices, sizes, strict=True))
    parts, reduced, rests = map(np.array, zip(*steps, strict=True))
    lengths = parts[:, 2:] - parts[:, :2]
    across, down = (_lanczos(source, lengths[:, axis], reduced[:, axis]) for axis in (0, 1))
    places = source.places(invert(rests), tuple(np.max(sizes, axis=0)))

    def sample(windows: Tensor, part: slice) -> Tensor:
        windows = _levels(down[part, None] @ _levels(windows @ across[part, None].mT))
        return _levels(_sampled(windows, places[part], "bicubic", "border"))

    return source.in_parts(*source.positions(parts[:, :2], tuple(lengths.max(axis=0))), sample)


def _lanczos(source: _Frames, lengths: Array, reduced: Array) -> Tensor:
    """N × outputs × taps. Past the end of its own outputs, each repeats the last."""
    length, count = source.sent(np.array([lengths, reduced], float))[..., None, None]
    taps, outputs = (torch.arange(n.max(), device=length.device) for n in (lengths, reduced))
    gaps = (taps + 0.5) * count / length - outputs[:, None].minimum(count - 1) - 0.5
    weights: Tensor = gaps.sinc() * (gaps / 3).sinc() * (gaps.abs() < 3) * (taps < length)
    return weights / weights.sum(dim=2, keepdim=True)


def _sampled(images: Tensor, places: Tensor, kernel: str, border: str) -> Tensor:
    """At places in pixels."""
    x, y = ((places[..., a] + 0.5) * 2 / images.shape[3 - a] - 1 for a in (0, 1))
    return functional.grid_sample(images, torch.stack([x, y], dim=3), kernel, border, False)


def _gaussian(length: int, sigmas: Tensor) -> Tensor:
    positions = torch.arange(length, device=sigmas.device)
    gaps, sigma = (positions[:, None] - positions).abs(), sigmas[:, None, None].clamp(min=1e-3)
    weights = torch.exp(-0.5 * (gaps / sigma) ** 2) * (gaps <= (6 * sigma + 1).round() // 2)
    return weights / weights.sum(dim=2, keepdim=True)


def _resized(source: _Frames, resizes: Resizes) -> Tensor:
    windows, count = resizes.windows, len(resizes.windows)
    boxes = (windows if resizes.boxes is None else resizes.boxes) - np.tile(windows[:, :2], 2)
    places = (
        np.tile((0, 0, *resizes.size), (count, 1)) if resizes.places is None else resizes.places
    )
    sides, new_sides = (r[:, 2:] - r[:, :2] for r in (boxes, places))
    enlarges = source.sent(new_sides.max(axis=1) > sides.max(axis=1))[:, None, None]
    positions, weights = [], []
    for axis in (0, 1):
        length, device = windows[:, axis + 2] - windows[:, axis], source.frames.device
        columns = length, boxes[:, axis], sides[:, axis], *places[:, axis::2].T, windows[:, axis]
        sent = source.sent(np.array(columns, float))[..., None, None]
        own_length, start, side, first, last, origin = sent
        taps = torch.arange(-_CUBIC_REACH, length.max() + _CUBIC_REACH, device=device)
        outputs = torch.arange(resizes.size[axis], device=device)[:, None]
        scale = side / (last - first).clamp(min=1)
        gaps = (taps + 0.5 - start - (outputs - first + 0.5) * scale).abs()
        kernel = _kernel(resizes.kernel, gaps, scale, enlarges)
        if resizes.kernel.startswith("pillow"):  # it drops taps beyond the window; OpenCV repeats
            kernel = kernel * ((taps >= 0) & (taps < own_length))
        kernel = kernel * ((outputs >= first) & (outputs < last))
        weights.append(kernel / kernel.sum(dim=2, keepdim=True).clamp(min=1e-6))
        read = (origin + taps.clamp(min=0).minimum(own_length - 1))[:, 0].long()
        positions.append(read.clamp(0, source.size[axis] - 1) if resizes.border == "edge" else read)

    def resize(pixels: Tensor, part: slice) -> Tensor:
        narrowed = pixels @ weights[0][part, None].mT
        narrowed = _levels(narrowed) if resizes.kernel.startswith("pillow") else narrowed
        return _levels(weights[1][part, None] @ narrowed)

    return source.in_parts(positions[0], positions[1], resize)


def _kernel(name: Kernel, gaps: Tensor, scale: Tensor, enlarges: Tensor) -> Tensor:
    """Weights by the distance, in the frame's pixels, from an output's centre to a tap's."""
    if name == "cubic-or-area":
        return torch.where(enlarges, _cubic(gaps, -0.75), ((scale + 1) / 2 - gaps).clamp(0, 1))
    gaps = gaps if name == "linear" else gaps / scale.clamp(min=1)
    return _cubic(gaps, -0.5) if name == "pillow-cubic" else (1 - gaps).clamp(min=0)


def _cubic(x: Tensor, a: float) -> Tensor:
    return torch.where(
        x < 1, ((a + 2) * x - a - 3) * x * x + 1, a * (x - 1) * (x - 2) ** 2 * (x < 2)
    )


def _levels(values: Tensor) -> Tensor:
    return (values + 0.5).floor().clamp(0, 255)
