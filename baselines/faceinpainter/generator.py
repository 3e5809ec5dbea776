"""FaceInpainter (Li et al. 2021) as a checkpoint describes it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import NonNegativeInt, model_validator

from hifibench.core.settings import Settings
from hifibench.faces.align import AlignedCrop
from hifibench.methods.architecture import Architecture

from ..common.settings import AnyBackbone, Framing, Masks, Recogniser, Regressor
from .settings import Inpainter, Refiner

if TYPE_CHECKING:
    from torch import Tensor, nn


class Layout(Settings):
    framing: Framing = Framing(size=512)  # JR-Net's output. SFI-Net works at half the side
    recogniser: Recogniser
    regressor: Regressor
    masks: Masks = Masks()  # of the foreground
    backbone: AnyBackbone
    texture_tap: NonNegativeInt = 19  # VGG-19's conv4_1
    sfi: Inpainter = Inpainter()
    jr: Refiner = Refiner()
    refine: bool = True  # false is SFI-Net alone

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.regressor.kind != "3ddfa":
            raise ValueError(f"the regressor must be 3ddfa, not {self.regressor.kind}")
        if (size := self.framing.size) < 32 or size & (size - 1):
            raise ValueError(f"framing.size must be a power of two from 32 up, not {size}")
        if len(self.sfi.widths) > (levels := size.bit_length() - 3):
            raise ValueError(
                f"sfi.widths takes at most {levels} values, for sides 4 to {size // 2}"
            )
        return self


class FaceInpainter(Architecture, Layout):
    def crop(self) -> AlignedCrop:
        return self.framing.crop()

    def build(self, tensors: Mapping[str, "Tensor"], path: Path) -> "nn.Module":
        from .checkpoint import unpacked

        return unpacked(self, tensors, path)
