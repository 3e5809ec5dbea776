"""FaceInpainter (Li et al. 2021) as a checkpoint describes it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from hifibench.faces.align import AlignedCrop
from hifibench.methods.architecture import Architecture

from .settings import Layout

if TYPE_CHECKING:
    from torch import Tensor, nn


class FaceInpainter(Architecture, Layout):
    def crop(self) -> AlignedCrop:
        return self.framing.crop()

    def build(self, tensors: Mapping[str, Tensor], path: Path) -> nn.Module:
        from .checkpoint import unpacked

        return unpacked(self, tensors, path)
