"""Which parts of a crop move a detector's score."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from ..core.arrays import Array, Forward, Pixels
from ..core.devices import turn_on
from ..networks.network import Crop, Network, TorchNetwork
from ..weights.fetch import obtain

if TYPE_CHECKING:
    from torch import nn

_NOISE = (0, 0.02, 0.02, 0.02)  # of each copy, since one gradient alone is speckled
_CELLS = 8  # along a side; two by two of them are covered at a time


class Saliency(NamedTuple):
    method: str
    crop: Crop
    of: Callable[[Pixels], Array]  # from a crop to a weight for each of its pixels


def saliency(network: Network, device: str) -> Saliency:
    """Both methods treat the network as a whole, so they serve CNNs and transformers alike."""
    output = network.outputs.get("log_odds", network.outputs["fake"])
    if isinstance(network, TorchNetwork):
        crop, module = network.build(obtain(network))
        module = module.eval().requires_grad_(False).to(device)
        return Saliency("gradient", crop, partial(_gradients, module, output, device))
    model = network.load(obtain(network), device)
    return Saliency("occlusion", model.crop, partial(_occlusions, model.forward, output))


def _gradients(module: nn.Module, output: slice, device: str, crop: Pixels) -> Array:
    """The size of the gradient, over a few noisy copies (SmoothGrad)."""
    import torch

    random, total = np.random.default_rng(0), np.zeros(crop.shape[:2], np.float32)
    for noise in _NOISE:
        noisy = (crop / 255 + random.normal(0, noise, crop.shape)).clip(0, 1).transpose(2, 0, 1)
        with turn_on(device), torch.enable_grad():
            image = torch.tensor(noisy[None].copy(), dtype=torch.float32, device=device)
            score = module(image.requires_grad_())[:, output].sum()
            total += torch.autograd.grad(score, image)[0][0].abs().sum(0).cpu().numpy()
    return cv2.GaussianBlur(total, (0, 0), max(crop.shape) / 50)


def _occlusions(forward: Forward, output: slice, crop: Pixels) -> Array:
    """How far the score moves when a square is painted in the crop's mean colour."""
    ys, xs = (np.linspace(0, side, _CELLS + 1, dtype=int) for side in crop.shape[:2])
    whole = forward(crop[None].copy())[0, output][0]
    total, covers = np.zeros((2, *crop.shape[:2]), np.float32)
    for row, column in product(range(_CELLS - 1), repeat=2):
        square, covered = np.s_[ys[row] : ys[row + 2], xs[column] : xs[column + 2]], crop.copy()
        covered[square] = crop.mean(axis=(0, 1))
        total[square] += abs(forward(covered[None])[0, output][0] - whole)
        covers[square] += 1
    return np.asarray(cv2.GaussianBlur(total / covers, (0, 0), max(crop.shape) / 25))


def overlaid(crop: Pixels, weights: Array) -> Pixels:
    """The weights in colour, from dark to yellow, over the crop in grey."""
    weights = np.nan_to_num(weights)
    levels = (255 * weights / (weights.max() or 1)).astype(np.uint8)
    heat = cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)[..., ::-1]
    return np.asarray(0.6 * heat + 0.4 * crop.mean(axis=2, keepdims=True), np.uint8)
