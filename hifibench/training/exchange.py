"""Averaging gradients over the processes while the backward pass goes on."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel


def exchange_for(parameters: Sequence[nn.Parameter]) -> nn.Module:
    """From a loss to the same loss, whose backward pass averages these parameters' gradients.

    DistributedDataParallel gets the finished loss and not the network. A trainer may so call its
    networks as often as it likes, and differentiate through them twice.
    """
    # The seed has made them equal, and a broadcast would change them under a loss that is waiting.
    return DistributedDataParallel(_Loss(parameters), init_sync=False)


class _Loss(nn.Module):
    def __init__(self, parameters: Sequence[nn.Parameter]) -> None:
        super().__init__()
        self.shared = nn.ParameterList(parameters)

    def forward(self, loss: Tensor) -> Tensor:
        reaching: Tensor = _Reach.apply(loss, *self.shared)
        return reaching


class _Reach(torch.autograd.Function):
    """Every process must report every parameter, also one that its own batch left unused."""

    @staticmethod
    def forward(context: Any, loss: Tensor, *parameters: Tensor) -> Tensor:
        context.count = len(parameters)
        return loss.clone()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return gradients[0], *[None] * context.count
