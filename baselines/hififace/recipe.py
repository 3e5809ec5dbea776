"""The recipe for training HifiFace."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from hifibench.cache.store import Cache

from .settings import HifiFaceSettings

if TYPE_CHECKING:
    from hifibench.training.trainer import Trainer


class HifiFaceRecipe(HifiFaceSettings):
    def prepare(self, data: Path, cache: Cache, device: str) -> Trainer[Any]:
        from .trainer import HifiFaceTrainer

        return HifiFaceTrainer(self, data, cache, device)
