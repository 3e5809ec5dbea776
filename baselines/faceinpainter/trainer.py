"""The keys of a FaceInpainter recipe."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, PositiveInt, model_validator

from hifibench.cache.store import Cache
from hifibench.core.settings import UserPath
from hifibench.training.recipe import Recipe

from ..common.settings import Critic, FaceData
from .generator import Layout
from .settings import Augmentation, Losses, Rates, Share

if TYPE_CHECKING:
    from hifibench.training.trainer import Trainer


class FaceInpainterRecipe(Recipe):
    generator: Layout
    first_stage: UserPath | None = None  # a checkpoint with a trained SFI-Net: train JR-Net alone
    discriminator: Critic = Critic()
    data: FaceData = Field(default_factory=FaceData)
    surveyed: PositiveInt = 10_000  # the most images to take dictionaries and statistics from
    augmentation: Augmentation = Augmentation()
    losses: Losses = Losses()
    same_image: Share = 0.2  # of pairs with X_s = X_t
    invention: float = Field(0, ge=0, le=1)  # how far strangers' codes move towards new people
    jr_batch: float = Field(1, gt=0, le=1)  # stage two's share of `batch_size`
    rates: Rates = Rates()
    ema: float = Field(0.999, ge=0, lt=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.first_stage and not self.generator.refine:
            raise ValueError("with `first_stage` and `generator.refine: false`, nothing is trained")
        if self.data.enhanced:
            raise ValueError("data.enhanced: FaceInpainter takes no restored copies")
        return self

    def prepare(self, data: Path, cache: Cache, device: str) -> "Trainer[Any]":
        from .training import FaceInpainterTrainer

        return FaceInpainterTrainer(self, data, cache, device)
