"""The recipe for training FaceInpainter."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from hifibench.cache.store import Cache

from .settings import FaceInpainterSettings

if TYPE_CHECKING:
    from hifibench.training.trainer import Trainer


class FaceInpainterRecipe(FaceInpainterSettings):
    def prepare(self, data: Path, cache: Cache, device: str) -> Trainer[Any]:
        from .trainer import FaceInpainterTrainer

        return FaceInpainterTrainer(self, data, cache, device)
