"""Keeping float32 arithmetic in float32."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, TypeAlias

Precision: TypeAlias = Literal["float32", "tf32", "fp16"]


@contextmanager
def full_precision() -> Iterator[None]:
    """Switch off TF32, which cuDNN uses by default, and any autocast that a caller left on."""
    import torch

    with (
        fp32_kernels("ieee"),
        torch.autocast("cpu", enabled=False),
        torch.autocast("cuda", enabled=False),
    ):
        yield


@contextmanager
def fp32_kernels(mode: Literal["ieee", "tf32"]) -> Iterator[None]:
    """For the whole process. Only a GPU's kernels ever take TF32."""
    import torch

    backends: Any = torch.backends
    kernels = [backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn]
    kernels += [backends.mkldnn.matmul, backends.mkldnn.conv] if mode == "ieee" else []
    before = [kernel.fp32_precision for kernel in kernels]
    for kernel in kernels:
        kernel.fp32_precision = mode
    try:
        yield
    finally:
        for kernel, precision in zip(kernels, before, strict=True):
            kernel.fp32_precision = precision
