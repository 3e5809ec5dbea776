"""The keys of a detector's recipe."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from hifibench.core.settings import Names
from hifibench.training.evaluation import ProtocolPath
from hifibench.training.recipe import Recipe

from .trained import Design


class DetectorSettings(Recipe):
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
