"""The keys of a HifiFace recipe."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from hifibench.cache.store import Cache
from hifibench.core.settings import Settings
from hifibench.training.recipe import Recipe

from ..common.morphable import MorphableModel
from ..common.settings import AnyBackbone, AnyMorphable, Critic, FaceData, Masks
from .generator import Layout

if TYPE_CHECKING:
    from hifibench.training.trainer import Trainer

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


class HifiFaceRecipe(Recipe):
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

    def prepare(self, data: Path, cache: Cache, device: str) -> "Trainer[Any]":
        from .training import HifiFaceTrainer

        return HifiFaceTrainer(self, data, cache, device)
