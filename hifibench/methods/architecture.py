"""What a generator must do for its checkpoints to be scored and swapped with."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..cache.shelf import Shelf
from ..core.arrays import Pixels
from ..core.errors import InputError
from ..core.plugins import Plugin
from ..faces.align import AlignedCrop, paste_back
from ..faces.face import Shot
from ..media.failures import Unreadable
from ..weights.checkpoints import Header
from .aligned import paste_resized
from .method import Swap

if TYPE_CHECKING:
    from torch import Tensor, nn


class Architecture(Plugin):
    """A checkpoint's `kind` and `settings`: all that is needed, besides its tensors."""

    family = "generators"

    def crop(self) -> AlignedCrop:
        """How the source and the target are cut from their frames."""
        raise TypeError(f"{type(self).__name__} must define crop()")

    def build(self, tensors: Mapping[str, "Tensor"], path: Path) -> "nn.Module":
        """A deterministic module from source and target crops to the swap's, at any scale.

        All three are N×3×H×W RGB in 0…1. A swap at the crop's own size may have a fourth channel,
        a mask outside which the frame keeps its own pixels. `path` is for messages.
        """
        raise TypeError(f"{type(self).__name__} must define build()")

    @classmethod
    def convert(cls, file: Path) -> tuple[Header, Mapping[str, "Tensor"]]:
        """A checkpoint's content, from weights that another project released."""
        raise InputError(f"{cls.__name__} reads no other project's weights")

    def load(
        self, tensors: Mapping[str, "Tensor"], path: Path, device: str, export: bool = False
    ) -> Swap:
        """With `export`, the module runs in ONNX Runtime, which takes some seconds to prepare."""
        import torch

        from ..networks.architectures.layers import TwoImages
        from ..networks.exported import exported_forward
        from ..networks.runtime import torch_forward

        crop, module = self.crop(), TwoImages(self.build(tensors, path)).eval()
        # The graph is as large as the checkpoint, and a run needs it once, so it is not kept.
        forward = (
            exported_forward(module, path.name, Shelf(None), batches=False)
            if export
            else torch_forward(module, device)
        )

        def swap(source: Shot, target: Shot, seed: int) -> Pixels:
            crops = np.dstack([crop(shot.pixels, shot.face) for shot in (source, target)])
            swapped = forward(crops[None])[0]
            if not np.isfinite(swapped).all():
                raise Unreadable(f"{path} gave pixels that are not finite")
            pixels, matrix = to_pixels(torch.from_numpy(swapped[:3])), crop.matrix(target.face)
            if len(swapped) == 4:
                return paste_back(pixels, target.pixels, matrix, swapped[3])
            return paste_resized(pixels, target.pixels, matrix, crop.size)

        return swap


def to_pixels(image: "Tensor") -> Pixels:
    """From 3×H×W in 0…1."""
    levels = (image.detach().float().clamp(0, 1) * 255).round().byte()
    return levels.permute(1, 2, 0).contiguous().cpu().numpy()
