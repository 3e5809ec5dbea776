"""Choosing where networks run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import InputError


def resolve_device(requested: str) -> str:
    """Turn `auto`, `cpu`, `cuda` or `cuda:N` into a device that exists."""
    if requested == "cpu":
        return requested
    named = re.fullmatch(r"auto|cuda(?::(\d+))?", requested)
    if not named:
        raise InputError(f"unknown device '{requested}'; choose from auto, cpu, cuda, cuda:N")
    import torch

    if int(named[1] or 0) < torch.cuda.device_count():
        return f"cuda:{named[1] or torch.cuda.current_device()}"
    if requested == "auto":
        return "cpu"
    raise InputError(f"device {requested} is not available; use --device cpu")


@contextmanager
def full_precision() -> Iterator[None]:
    """Switch off TF32, which cuDNN uses by default, and any autocast that a caller left on."""
    import torch

    before = torch.backends.cudnn.allow_tf32, torch.backends.cuda.matmul.allow_tf32
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    try:
        with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
            yield
    finally:
        torch.backends.cudnn.allow_tf32, torch.backends.cuda.matmul.allow_tf32 = before
