"""The paper's augmentations, drawn for each image of a batch on the batch's device."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from .geometry import resample
from .settings import Augmentation


def _between(images: Tensor, low: float, high: float, count: int = 1) -> Tensor:
    return torch.empty(len(images), count, 1, 1, device=images.device).uniform_(low, high)


def move(images: Tensor, limits: Augmentation) -> Tensor:
    """Crop, rotate and flip. A mask goes along as a further channel."""
    kept = _between(images, 1 - limits.crop, 1).flatten(1)
    shift = _between(images, -1, 1, 2).flatten(1) * (1 - kept)
    angle = _between(images, -1, 1).flatten(1) * math.radians(limits.rotation)
    mirror = torch.where(_between(images, 0, 1).flatten(1) < limits.flip, -1, 1)
    cos, sin = kept * angle.cos(), kept * angle.sin()
    rows = [cos * mirror, -sin, shift[:, :1], sin * mirror, cos, shift[:, 1:]]
    return resample(images, torch.cat(rows, dim=1).view(-1, 2, 3), images.shape[3])


def recolour(images: Tensor, limits: Augmentation) -> Tensor:
    """Vary brightness, each channel's gain, saturation and contrast."""

    def factor(spread: float, count: int = 1) -> Tensor:
        return _between(images, 1 - spread, 1 + spread, count)

    images = images * factor(limits.brightness) * factor(limits.colour, 3)
    red, green, blue = images.split(1, dim=1)
    grey: Tensor = 0.299 * red + 0.587 * green + 0.114 * blue
    images = grey.lerp(images, factor(limits.saturation))
    return grey.mean((2, 3), keepdim=True).lerp(images, factor(limits.contrast)).clamp(0, 1)


def blur(images: Tensor, limits: Augmentation) -> Tensor:
    """Give a share of the images a Gaussian blur."""
    count, channels, height, width = images.shape
    chosen = _between(images, 0, 1) < limits.blur
    sigma = (_between(images, 0, limits.blur_sigma * width) * chosen).clamp(min=1e-3)
    radius = math.ceil(3 * limits.blur_sigma * width)
    offsets = torch.arange(-radius, radius + 1, device=images.device)
    kernels = (-0.5 * (offsets / sigma) ** 2).softmax(3).repeat_interleave(channels, 0)
    planes = functional.pad(images, [radius] * 4, "replicate").flatten(0, 1)
    with torch.autocast(images.device.type, enabled=False):
        for kernel in kernels, kernels.mT:
            planes = functional.conv2d(planes, kernel, groups=len(kernels))
    return planes.view(count, channels, height, width)
