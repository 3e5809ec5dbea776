"""What the loop asks of a method of training."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor, nn

from ..weights.checkpoints import Header
from .learner import Learner
from .step import Step


class Trainer[B](ABC):
    """All that changes as it trains lives in its learners, as parameters or buffers."""

    learners: Mapping[str, Learner[nn.Module]]  # of every stage
    fingerprint: Any  # the content of the data and of frozen networks, as JSON-like values
    fingerprint_version = 1  # raise it if the same data gets another fingerprint
    stages: Sequence[str] = ("train",)  # each runs for the recipe's `steps`

    def begin(self, stage: str) -> None:  # noqa: B027, since few need it
        """Called when a stage starts or resumes, after the learners have been restored."""

    @abstractmethod
    def batch(self, step: Step) -> B:
        """Draw with `step.random` alone: this runs ahead of time, on other threads."""

    @abstractmethod
    def learn(self, batch: B, step: Step) -> Mapping[str, Tensor]:
        """Call `step.optimise` for each learner, and return the scalars to log. Torch is seeded."""

    def samples(self, step: Step) -> Sequence[Tensor]:
        """Rows of N×3×H×W images in 0…1 to look at. It must leave the learners as they are."""
        return []

    @abstractmethod
    def export(self, stage: str) -> tuple[Header, Mapping[str, Tensor]]:
        """The checkpoint that users take. The loop adds its step, recipe and cost."""
