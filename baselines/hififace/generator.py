"""HifiFace (Wang et al. 2021) as its checkpoints describe it. The defaults are Ours-256."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from hifibench.core.errors import unknown
from hifibench.core.settings import Names, Settings
from hifibench.faces.align import AlignedCrop
from hifibench.methods.architecture import Architecture
from hifibench.networks.network import Network
from hifibench.weights.checkpoints import Header

from ..common.settings import Framing, Recogniser, Regressor

if TYPE_CHECKING:
    from torch import Tensor, nn


class Layout(Settings):
    framing: Framing = Framing()  # its size is the output's
    encoder: tuple[PositiveInt, ...] = Field((64, 128, 256, 512, 512, 512), min_length=4)
    bottleneck: NonNegativeInt = 2  # blocks at the smallest size, in the encoder and the decoder
    upsampling: tuple[PositiveInt, ...] = Field((256, 128), min_length=2)  # F_up
    fusion: Literal["sff", "concat", "blend", "bare"] = "sff"
    recogniser: Recogniser = Field(default_factory=lambda: Network.named("curricularface"))
    regressor: Regressor = Field(default_factory=lambda: Network.named("deep3d"))
    # The regressor's outputs that join the recogniser's vector. With none, it is Ours-n3d.
    coefficients: Names = ("shape", "expression", "rotation", "translation")
    identity_gain: PositiveFloat = 1  # the length of the recogniser's vector
    xuehy: bool = False  # resize as xuehy's version does, where this one aligns or averages

    @property
    def input_size(self) -> int:
        """The encoder's. Features are fused at a quarter of it, and F_up doubles from there."""
        return self.framing.size >> (len(self.upsampling) - 2)

    @model_validator(mode="after")
    def _check(self) -> Self:
        unit = 1 << (len(self.encoder) + len(self.upsampling) - 3)
        if self.framing.size % unit or self.framing.size == unit:
            raise ValueError(f"these blocks need a size of {2 * unit}, {3 * unit} and so on")
        for name in self.coefficients:
            if name not in self.regressor.outputs:
                raise ValueError(unknown("coefficients", name, self.regressor.outputs))
        return self


class HifiFace(Architecture, Layout):
    def crop(self) -> AlignedCrop:
        return self.framing.crop()

    def build(self, tensors: Mapping[str, "Tensor"], path: Path) -> "nn.Module":
        from .swapper import Swapper

        return Swapper.unpacked(self, tensors, path)

    @classmethod
    def convert(cls, file: Path) -> tuple[Header, Mapping[str, "Tensor"]]:
        from .xuehy import convert

        return convert(file)
