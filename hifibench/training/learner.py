"""A network with its optimiser and its moving average."""

from collections.abc import Mapping
from copy import deepcopy
from functools import cached_property
from typing import Final

import torch
from torch import Tensor, nn

from ..weights.checkpoints import prefixed, under
from .exchange import exchange_for


class Learner[M: nn.Module]:
    """`average` is the network to publish: the module itself if `ema`, the decay, is 0."""

    def __init__(
        self, module: M, optimiser: torch.optim.Optimizer, ema: float = 0, clip: float | None = None
    ) -> None:
        self.module: Final = module
        self.optimiser, self.ema, self.clip = optimiser, ema, clip
        self.average: Final = deepcopy(module).eval().requires_grad_(False) if ema else module
        self.parameters = [p for group in optimiser.param_groups for p in group["params"]]

    @cached_property
    def exchange(self) -> nn.Module:
        return exchange_for(self.parameters)

    @torch.no_grad()
    def update_average(self, step: int) -> None:
        if not self.ema:
            return
        decay = min(self.ema, step / (step + 9))  # so that the random start soon fades
        torch._foreach_lerp_([*self.average.parameters()], [*self.module.parameters()], 1 - decay)
        for average, buffer in zip(self.average.buffers(), self.module.buffers(), strict=True):
            average.copy_(buffer)

    def state(self) -> dict[str, Tensor]:
        tensors = prefixed("module", self.module.state_dict())
        if self.ema:
            tensors |= prefixed("average", self.average.state_dict())
        for index, moments in self.optimiser.state_dict()["state"].items():
            tensors |= prefixed(f"optimiser.{index}", moments)
        return tensors

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        self.module.load_state_dict(under("module", tensors))
        if self.ema:
            self.average.load_state_dict(under("average", tensors))
        state: dict[int, dict[str, Tensor]] = {}
        for key, value in under("optimiser", tensors).items():
            index, name = key.split(".", 1)
            like = self.parameters[int(index)]
            # Fused optimisers assume that a moment is laid out in memory as its parameter is.
            shaped = value.dim() and value.shape == like.shape
            moment = torch.empty_like(like).copy_(value) if shaped else value.clone()
            state.setdefault(int(index), {})[name] = moment
        self.optimiser.load_state_dict({**self.optimiser.state_dict(), "state": state})
