"""One step of training: its place in the run, its randomness, and the update itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, cast

import numpy as np
import torch
from accelerate.utils import reduce
from torch import Tensor, nn

from ..core.devices import is_batched
from ..core.hashing import seed_of
from .learner import Learner
from .settings import LoopSettings


class NotFinite(ArithmeticError):
    """Names what became NaN or infinite."""


@dataclass(frozen=True)
class Step:
    recipe: LoopSettings
    stage: str
    number: int  # within the stage, from 1
    device: torch.device
    rank: int = 0
    processes: int = 1
    _finite: list[tuple[list[str], Tensor]] = field(default_factory=list, init=False, compare=False)

    @property
    def batch_size(self) -> int:
        """This process's share."""
        return self.recipe.batch_size // self.processes

    @property
    def seed(self) -> int:
        return seed_of(self.recipe.seed, self.stage, self.number, self.rank)

    @cached_property
    def random(self) -> np.random.Generator:
        """For drawing the batch. It depends on nothing earlier, so there is no state to save."""
        place = [self.recipe.seed, seed_of(self.stage), self.number, self.rank]
        return np.random.default_rng(place)

    def every(self, interval: int) -> bool:
        """Whether a lazy regulariser is due: on a stage's first step, then at this interval."""
        return (self.number - 1) % interval == 0

    def autocast(self) -> torch.autocast:
        """Forward passes in this block run at the recipe's precision."""
        return torch.autocast(self.device.type, torch.bfloat16, self.recipe.precision == "bf16")

    def mean(self, value: Tensor) -> Tensor:
        """Over the processes."""
        return reduce(value.detach(), "mean") if self.processes > 1 else value.detach()

    def compiled[F: Callable[..., Any]](self, function: F) -> F:
        """One graph for each shape, if the recipe asks. It cannot be differentiated twice."""
        return cast(F, _compiled(function)) if self.recipe.compile else function

    def pinned(self, tensor: Tensor) -> Tensor:
        """For `batch`: a copy from pinned memory does not wait for the GPU."""
        return tensor if self.device.type == "cpu" else tensor.pin_memory()

    def optimise(self, learner: Learner[nn.Module], terms: Mapping[str, Tensor]) -> None:
        """Descend the sum of these weighted loss terms. No other network gets a gradient."""
        losses = torch.stack([term.float() for term in terms.values()])
        learner.optimiser.zero_grad()
        total = learner.exchange(losses.sum()) if self.processes > 1 else losses.sum()
        total.backward(inputs=learner.parameters)
        for parameter in learner.parameters:
            if parameter.grad is None:  # as it is under several processes
                parameter.grad = torch.zeros_like(parameter)
        norm = nn.utils.get_total_norm([p.grad for p in learner.parameters if p.grad is not None])
        names = [*(f"the loss '{name}'" for name in terms), "a gradient"]
        self._finite.append((names, torch.cat([self.mean(losses), norm[None]]).isfinite()))
        if not is_batched(self.device.type):  # a GPU is not waited for; the loop checks later
            self.check()
        if learner.clip:
            nn.utils.clip_grads_with_norm_(learner.parameters, learner.clip, norm)
        learner.optimiser.step()
        learner.update_average(self.number)

    def check(self) -> None:
        """Raise NotFinite for the first loss or gradient of this step that was not finite."""
        for names, flags in self._finite:
            if not all(finite := flags.tolist()):
                raise NotFinite(names[finite.index(False)])


@cache
def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    # Torch's own random numbers, so that a seed gives the same step either way.
    return torch.compile(function, fullgraph=True, dynamic=False, options={"fallback_random": True})
