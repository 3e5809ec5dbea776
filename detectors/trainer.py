"""The recipe for training a detector."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from hifibench.cache.store import Cache
from hifibench.core.settings import Names
from hifibench.training.evaluation import ProtocolPath
from hifibench.training.recipe import Recipe

from .trained import KIND, Design

if TYPE_CHECKING:
    from hifibench.training.trainer import Trainer


class DetectorRecipe(Recipe):
    role = "detector"

    network: Design
    pretrained: bool = True
    protocol: ProtocolPath  # whose real frames and swaps are the examples
    set: dict[str, Any] = {}  # changes to it, by dotted key
    fakes: Literal["methods", "self-blended"] = "methods"
    methods: Names = ()  # by default all but the controls
    held_out: float = Field(0.2, ge=0, lt=1)  # the last people's share, if the data has no splits
    learning_rate: PositiveFloat = 2e-4
    weight_decay: NonNegativeFloat = 1e-2
    ema: float = Field(0.99, ge=0, lt=1)

    def describe(self) -> dict[str, Any]:
        # The examples are fingerprinted by content, so the protocol's file may move.
        return {key: value for key, value in super().describe().items() if key != "protocol"}

    def prepare(self, data: Path, cache: Cache, device: str) -> "Trainer[Any]":
        from .examples import gather_examples
        from .learning import DetectorTrainer

        return DetectorTrainer(self, gather_examples(self, data, cache, device), device)

    def scored_as(self, checkpoint: Path) -> dict[str, Any]:
        return {
            "networks.trained": {"kind": KIND, "files": checkpoint},
            "metrics.trained_auc": {"kind": "auc", "network": "trained"},
            "subject": "trained",
        }
