"""The keys of a detector's recipe."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from hifibench.core.settings import Names
from hifibench.training.evaluation import ProtocolPath
from hifibench.training.recipe import Recipe

from .blending import Blending
from .trained import Design


class DetectorSettings(Recipe):
    role = "detector"

    network: Design
    pretrained: bool = True
    tune_only: Literal["norms"] | None = None  # and the head; by default, everything
    protocol: ProtocolPath  # whose real frames and swaps are the examples
    set: dict[str, Any] = {}  # changes to it, by dotted key
    fakes: Literal["methods", "self-blended"] = "methods"
    blending: Blending | None = None
    methods: Names = ()  # by default all but the controls
    held_out: float = Field(0.2, ge=0, lt=1)  # the last people's share, if the data has no splits
    learning_rate: PositiveFloat = 2e-4
    weight_decay: NonNegativeFloat = 1e-2
    ema: float = Field(0.99, ge=0, lt=1)

    @model_validator(mode="after")
    def _blending_is_used(self) -> Self:
        if self.blending and self.fakes != "self-blended":
            raise ValueError("blending needs fakes=self-blended; or set blending=null")
        return self

    def example_design(self) -> Design:
        """Faces may be blended at a size of their own, and then resized for the network."""
        size = self.blending and self.blending.size
        return self.network.model_copy(update={"size": size}) if size else self.network

    def describe(self) -> dict[str, Any]:
        # The examples are fingerprinted by content, so the protocol's file may move.
        return {key: value for key, value in super().describe().items() if key != "protocol"}
