"""The keys of HifiFace's checkpoints and recipes. The defaults are Ours-256."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from hifibench.core.errors import unknown
from hifibench.core.settings import Names, Settings
from hifibench.networks.network import Network
from hifibench.training.recipe import Recipe

from ..common.framing import Framing
from ..common.morphable import MorphableModel
from ..common.settings import (
    AnyBackbone,
    AnyMorphable,
    Critic,
    FaceData,
    Masks,
    Recogniser,
    Regressor,
)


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


_Decay = Annotated[float, Field(ge=0, lt=1)]


class Losses(Settings):
    """Weights, by default the paper's. 0 drops a term."""

    shape: NonNegativeFloat = 0.5
    identity: NonNegativeFloat = 5
    segmentation: NonNegativeFloat = 100
    reconstruction: NonNegativeFloat = 20
    cycle: NonNegativeFloat = 1
    perceptual: NonNegativeFloat = 5
    adversarial: NonNegativeFloat = 1
    low: NonNegativeFloat = 1  # of I_low within `shape` and `identity`
    r1: NonNegativeFloat = 1
    # A lazy term is computed once in so many steps, and weighs that much more.
    cycle_every: PositiveInt = 1
    r1_every: PositiveInt = 1


class HifiFaceSettings(Recipe):
    generator: Layout = Field(default_factory=Layout)
    discriminator: Critic = Critic()
    data: FaceData = Field(default_factory=FaceData)
    masks: Masks = Masks()
    morphable: AnyMorphable | None = None  # without one, the shape loss is L1 on coefficients
    perceptual: AnyBackbone
    losses: Losses = Losses()
    same_identity: float = Field(0.5, ge=0, le=1)
    learning_rate: PositiveFloat = 1e-4
    betas: tuple[_Decay, _Decay] = (0, 0.99)
    ema: _Decay = 0.999

    @model_validator(mode="after")
    def _check(self) -> Self:
        layout, model = self.generator, self.morphable
        if isinstance(model, MorphableModel) and model.regressor != layout.regressor.kind:
            raise ValueError(
                f"morphable: {model.kind} takes the coefficients of {model.regressor}, "
                f"not of {layout.regressor.kind}"
            )
        if layout.xuehy:
            raise ValueError("generator.xuehy is for converted checkpoints, not for training")
        return self
