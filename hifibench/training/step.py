"""One step of training: its place in the run, its randomness, and the update itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from accelerate.utils import reduce
from torch import Tensor, nn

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

    def optimise(self, learner: Learner[nn.Module], terms: Mapping[str, Tensor]) -> None:
        """Descend the sum of these weighted loss terms. No other network gets a gradient."""
        losses = torch.stack([term.float() for term in terms.values()])
        learner.optimiser.zero_grad()
        losses.sum().backward(inputs=learner.parameters)
        for parameter in learner.parameters:
            if parameter.grad is None:  # so that every process shares the same tensors
                parameter.grad = torch.zeros_like(parameter)
        gradients = [p.grad for p in learner.parameters if p.grad is not None]
        self._share(gradients)
        norm = nn.utils.get_total_norm(gradients)
        finite = torch.cat([self.mean(losses), norm[None]]).isfinite().tolist()
        if not all(finite):
            names = [*(f"the loss '{name}'" for name in terms), "a gradient"]
            raise NotFinite(names[finite.index(False)])
        if learner.clip:
            nn.utils.clip_grads_with_norm_(learner.parameters, learner.clip, norm)
        learner.optimiser.step()
        learner.update_average(self.number)

    def _share(self, gradients: list[Tensor]) -> None:
        """Average by hand: DistributedDataParallel's hooks cannot follow a double backward."""
        if self.processes > 1:
            flat = self.mean(torch.cat([gradient.flatten() for gradient in gradients]))
            parts = flat.split([gradient.numel() for gradient in gradients])
            for gradient, part in zip(gradients, parts, strict=True):
                gradient.copy_(part.view(gradient.shape))
