"""What a generator must do for its checkpoints to be scored and swapped with."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.arrays import Pixels
from ..core.errors import InputError
from ..core.plugins import Plugin
from ..faces.align import AlignedCrop
from ..weights.checkpoints import Header

if TYPE_CHECKING:
    from torch import Tensor, nn


class Architecture(Plugin):
    """A checkpoint's `kind` and `settings`: all that is needed, besides its tensors."""

    family = "generators"

    def crop(self) -> AlignedCrop:
        """How the source and the target are cut from their frames."""
        raise TypeError(f"{type(self).__name__} must define crop()")

    def build(self, tensors: Mapping[str, Tensor], path: Path) -> nn.Module:
        """A deterministic module from source and target crops to the swap's, at any scale.

        All three are N×3×H×W RGB in 0…1. A swap at the crop's own size may have a fourth channel,
        a mask outside which the frame keeps its own pixels. A `TwoPartGenerator` encodes each
        source only once. `path` is for messages.
        """
        raise TypeError(f"{type(self).__name__} must define build()")

    @classmethod
    def convert(cls, file: Path) -> tuple[Header, Mapping[str, Tensor]]:
        """A checkpoint's content, from weights that another project released."""
        raise InputError(f"{cls.__name__} reads no other project's weights")


def to_pixels(image: Tensor) -> Pixels:
    """From 3×H×W in 0…1."""
    levels = (image.detach().float().clamp(0, 1) * 255).round().byte()
    return levels.permute(1, 2, 0).contiguous().cpu().numpy()
