"""The recipe for training a detector."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from hifibench.cache.store import Cache

from .settings import DetectorSettings
from .trained import KIND

if TYPE_CHECKING:
    from hifibench.training.trainer import Trainer


class DetectorRecipe(DetectorSettings):
    def prepare(self, data: Path, cache: Cache, device: str) -> Trainer[Any]:
        from .examples import gather_examples
        from .trainer import DetectorTrainer

        return DetectorTrainer(self, gather_examples(self, data, cache, device), device)

    def scored_as(self, checkpoint: Path) -> dict[str, Any]:
        return {
            "networks.trained": {"kind": KIND, "files": checkpoint},
            "metrics.trained_auc": {"kind": "auc", "network": "trained"},
            "subject": "trained",
        }
