"""Choosing where networks run."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .errors import InputError

_thread_limits: list[int] = []


def check_device(requested: str) -> None:
    """Refuse a device that does not exist. `auto` always does, which spares importing torch."""
    if requested != "auto":
        resolve_device(requested)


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


def exports(device: str) -> bool:
    """Whether torch modules go through ONNX Runtime. HIFIBENCH_EAGER=1 gives the reference path."""
    return device in ("cpu", "auto") and os.environ.get("HIFIBENCH_EAGER", "0") in ("", "0")


def backend(device: str) -> str:
    """What of the device goes into cache keys, since it can move a result's last digits."""
    return device.partition(":")[0] + "+onnx" * exports(device)


@contextmanager
def full_precision() -> Iterator[None]:
    """Switch off TF32, which cuDNN uses by default, and any autocast that a caller left on."""
    import torch

    backends: Any = torch.backends
    kernels = (
        backends.cuda.matmul,
        backends.cudnn.conv,
        backends.cudnn.rnn,
        backends.mkldnn.matmul,
        backends.mkldnn.conv,
    )
    before = [kernel.fp32_precision for kernel in kernels]
    for kernel in kernels:
        kernel.fp32_precision = "ieee"
    try:
        with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
            yield
    finally:
        for kernel, precision in zip(kernels, before, strict=True):
            kernel.fp32_precision = precision


def cores() -> int:
    """The processors that this process may use, which a cluster's scheduler can limit."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (usable or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


def operation_threads() -> int:
    """How many threads one operation may use now."""
    return _thread_limits[-1] if _thread_limits else cores()


@contextmanager
def threads_each(count: int) -> Iterator[None]:
    """Limit the threads of each operation, while several workers run side by side."""
    import cv2
    import torch

    before = torch.get_num_threads(), cv2.getNumThreads()
    torch.set_num_threads(count)
    cv2.setNumThreads(count)
    _thread_limits.append(count)
    try:
        yield
    finally:
        _thread_limits.pop()
        torch.set_num_threads(before[0])
        cv2.setNumThreads(before[1])


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """For the calling thread. Sums come out in another order for each number of threads."""
    import torch

    if (before := torch.get_num_threads()) > 1:  # setting it empties torch's cache of kernels
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if before > 1:
            torch.set_num_threads(before)
