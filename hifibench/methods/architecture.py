"""What a generator must do for its checkpoints to be scored and swapped with."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..cache.table import CacheTable
from ..core.arrays import Array, Pixels
from ..core.devices import is_batched
from ..core.errors import InputError
from ..core.plugins import Plugin
from ..faces.align import AlignedCrop, paste_back
from ..faces.face import FaceImage
from ..media.failures import FrameError, Unreadable
from ..weights.checkpoints import Header
from .aligned import paste_resized
from .method import MakeSwaps, SwapInput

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
    ) -> MakeSwaps:
        """With `export`, the module runs in ONNX Runtime, which takes some seconds to prepare."""
        import torch

        from ..networks.architectures.layers import TwoImages
        from ..networks.runtime import torch_forward

        crop, module = self.crop(), TwoImages(self.build(tensors, path)).eval()
        forward = torch_forward(module, device)
        if export:
            from ..networks.exported import exported_forward

            # The graph is as large as the checkpoint, and a run needs it once, so it is not kept.
            shape = (*crop.size[::-1], 6)
            forward = exported_forward(
                lambda: module, shape, path.name, CacheTable(None), batches=False
            )

        def paste(swapped: Array, target: FaceImage) -> Pixels | FrameError:
            if not np.isfinite(swapped).all():
                return Unreadable(f"{path.name} gave pixels that are not finite")
            pixels, matrix = to_pixels(torch.from_numpy(swapped[:3])), crop.matrix(target.face)
            if len(swapped) == 4:
                return paste_back(pixels, target.pixels, matrix, swapped[3])
            try:
                return paste_resized(pixels, target.pixels, matrix, crop.size)
            except FrameError as error:
                return error

        def make(batch: Sequence[SwapInput]) -> list[Pixels | FrameError]:
            if len(batch) > 1 and not is_batched(device):
                return [swap for inputs in batch for swap in make([inputs])]
            both = [(i.source, i.target) for i in batch if i.source and i.target]
            crops = [np.dstack([crop(image.pixels, image.face) for image in two]) for two in both]
            return [
                paste(swapped, target)
                for swapped, (_, target) in zip(forward(np.stack(crops)), both, strict=True)
            ]

        return make


def to_pixels(image: "Tensor") -> Pixels:
    """From 3×H×W in 0…1."""
    levels = (image.detach().float().clamp(0, 1) * 255).round().byte()
    return levels.permute(1, 2, 0).contiguous().cpu().numpy()
