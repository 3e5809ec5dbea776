"""The keys that every recipe has."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from ..core.plugins import Plugin
from .evaluation import Evaluation


class LoopSettings(Plugin):
    steps: PositiveInt  # of each stage
    batch_size: PositiveInt  # over all processes
    seed: NonNegativeInt = 0
    precision: Literal["fp32", "bf16"] = "fp32"
    compile: bool = False
    log_every: PositiveInt = 50
    save_every: PositiveInt = 1000
    sample_every: PositiveInt = 1000
    snapshot_every: PositiveInt | None = None
    evaluation: Evaluation | None = None
