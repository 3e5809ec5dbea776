"""Choosing where networks run, and sharing that device out."""

import ctypes
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from .errors import InputError

_thread_limits: list[int] = []
_UNBATCHED: tuple[str, ...] = ("cpu",)
_GPU = threading.RLock()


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


def likely_device(requested: str) -> str:
    """What `resolve_device` will give, asking the driver where that spares importing torch."""
    if requested != "auto" or "torch" in sys.modules or Path("/dev/kfd").exists():  # AMD's
        return resolve_device(requested)
    count = ctypes.c_int()
    with suppress(OSError):
        driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
        if not driver.cuInit(0):
            driver.cuDeviceGetCount(ctypes.byref(count))
    return "cuda:0" if count.value else "cpu"


def device_type(device: str) -> str:
    """What of the device goes into cache keys, since it can move a result's last digits."""
    return device.partition(":")[0]


def is_batched(device: str) -> bool:
    """Whether faces are found, cropped and swapped a batch at a time, in torch.

    A CPU gains nothing by that. It takes frames singly, so none depends on its batch at all.
    """
    return device not in _UNBATCHED


def may_export(device: str) -> bool:
    """Whether torch modules may go through ONNX Runtime. HIFIBENCH_EAGER=1 keeps them in torch."""
    return device == "cpu" and os.environ.get("HIFIBENCH_EAGER", "0") in ("", "0")


def turn_on(device: str) -> AbstractContextManager[object]:
    """A GPU takes one batch at a time, which bounds its memory, while workers prepare others."""
    return nullcontext() if device == "cpu" else _GPU


def cores() -> int:
    """The processors that this process may use, which a cluster's scheduler can limit."""
    return max(1, (os.process_cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


def operation_threads() -> int:
    """How many threads one operation may use now."""
    return _thread_limits[-1] if _thread_limits else cores()


@contextmanager
def threads_each(count: int) -> Iterator[None]:
    """Limit the operations of workers that start in this block. The caller's torch keeps its
    threads, for the caller's own functions."""
    import cv2
    import torch

    before = torch.get_num_threads(), cv2.getNumThreads()
    cv2.setNumThreads(count)
    _thread_limits.append(count)
    try:
        yield
    finally:
        _thread_limits.pop()
        torch.set_num_threads(before[0])
        cv2.setNumThreads(before[1])


def limit_worker() -> None:
    if _thread_limits:
        import torch

        torch.get_num_threads()  # or torch would set this thread up later, from the default
        torch.set_num_threads(_thread_limits[-1])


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
