"""Whether a swap leaves the rest of its target's frame alone."""

import numpy as np

from ..core.arrays import Array
from .metric import PairMetric

_HIGHEST_PSNR = 100  # stands for the infinity of equal pixels


class _Background(PairMetric):
    def values(self, swap: Array, source: Array, target: Array) -> Array:
        return swap[:, 0]


class BackgroundPsnr(_Background):
    title = "Background PSNR"
    output = "squared_error"
    higher_is_better = True
    unit = "dB"

    network: str = "squared-error"

    def values(self, swap: Array, source: Array, target: Array) -> Array:
        return np.asarray(-10 * np.log10((swap[:, 0] / 255**2).clip(10 ** (-_HIGHEST_PSNR / 10))))


class BackgroundSsim(_Background):
    title = "Background SSIM"
    output = "ssim"
    higher_is_better = True
    decimals = 4

    network: str = "ssim"


class BackgroundLpips(_Background):
    title = "Background LPIPS"
    output = "lpips"
    higher_is_better = False
    decimals = 4

    network: str = "lpips"
