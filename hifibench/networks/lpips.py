"""LPIPS (Zhang et al. 2018) between a swap and its target, outside the face."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ..core.arrays import Array, Pixels
from ..core.devices import turn_on
from ..weights.catalogue import Download, Weights, pick
from .background import NO_BACKGROUND, background_of
from .comparison import Comparison, Refer, Reference
from .network import ALL

_FILE = "alexnet-owt-7be5be79.pth"
_LEAST_SIDE = 31  # that AlexNet's strides leave anything of


class Lpips(Comparison):
    weights = Weights(
        maker="Krizhevsky's AlexNet, trained again by torchvision",
        address="https://pytorch.org/vision/stable/models/alexnet.html",
        licence="BSD-3-Clause; trained on ImageNet",
        megabytes=244,
        downloads=(Download(_FILE, f"https://download.pytorch.org/models/{_FILE}", "7be5be79"),),
    )
    outputs = {"lpips": ALL}

    def load_reference(self, files: Sequence[Path], device: str) -> Refer:
        import torch

        from .architectures.lpips import load_lpips

        module = load_lpips(pick(files)).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

        def distances(*both: Pixels) -> Array:
            images = torch.from_numpy(np.stack(both))
            with turn_on(device), torch.inference_mode():
                return np.asarray(module(images.to(device).permute(0, 3, 1, 2) / 255).cpu())

        def refer(targets: Sequence[Pixels], box: Array) -> Reference:
            target = targets[0]
            if (mask := background_of(target, box)) is None or min(mask.shape) < _LEAST_SIDE:
                return NO_BACKGROUND

            def measure(swaps: Sequence[Pixels]) -> Array:
                # The deep layers see far, so the swap's own face would count as background.
                outside = cv2.copyTo(swaps[0], mask, target.copy())
                if np.array_equal(outside, target):
                    return np.zeros(1)
                return np.array(cv2.mean(distances(outside, target), mask)[:1])

            return Reference(np.zeros(1), measure)

        return refer
