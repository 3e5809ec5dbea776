"""A caller's own torch modules."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeGuard

if TYPE_CHECKING:
    from torch import nn


def is_module(thing: object) -> TypeGuard[nn.Module]:
    """Without importing torch, which whoever has a module has done."""
    return "torch" in sys.modules and isinstance(thing, sys.modules["torch"].nn.Module)


@contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Without gradients and in evaluation mode. Each part then gets its own mode back."""
    import torch

    modes = {part: part.training for part in module.modules()}
    try:
        module.eval()
        with torch.no_grad():
            yield
    finally:
        module.train(modes[module])  # which may do more than set the flags
        for part, training in modes.items():
            part.training = training
