"""Keeping float32 arithmetic in float32."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Literal

type Precision = Literal["float32", "tf32", "fp16"]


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
    # The first is what cuDNN's kernels fall back on once a caller's `cudnn.flags` has ended.
    kernels = [backends.cudnn, backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn]
    kernels += [backends.mkldnn.matmul, backends.mkldnn.conv] if mode == "ieee" else []
    with ExitStack() as undo:
        for kernel in reversed(kernels):
            undo.callback(setattr, kernel, "fp32_precision", kernel.fp32_precision)
        # Torch raises wherever its older switches are read while they disagree with the newer,
        # and `cudnn.flags` reads them. Those that a caller has left unreadable stay so.
        with suppress(RuntimeError):
            undo.callback(setattr, backends.cudnn, "allow_tf32", backends.cudnn.allow_tf32)
            backends.cudnn.allow_tf32 = mode == "tf32"
        with suppress(RuntimeError):
            if mode == "ieee" and (before := torch.get_float32_matmul_precision()) != "highest":
                undo.callback(torch.set_float32_matmul_precision, before)
                torch.set_float32_matmul_precision("highest")
        for kernel in kernels:
            kernel.fp32_precision = mode
        yield
