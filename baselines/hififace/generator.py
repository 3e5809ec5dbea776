"""HifiFace (Wang et al. 2021) as its checkpoints describe it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from hifibench.faces.align import AlignedCrop
from hifibench.methods.architecture import Architecture
from hifibench.weights.checkpoints import Header

from .settings import Layout

if TYPE_CHECKING:
    from torch import Tensor, nn


class HifiFace(Architecture, Layout):
    def crop(self) -> AlignedCrop:
        return self.framing.crop()

    def build(self, tensors: Mapping[str, Tensor], path: Path) -> nn.Module:
        from .swapper import Swapper

        return Swapper.unpacked(self, tensors, path)

    @classmethod
    def convert(cls, file: Path) -> tuple[Header, Mapping[str, Tensor]]:
        from .xuehy import convert

        return convert(file)
