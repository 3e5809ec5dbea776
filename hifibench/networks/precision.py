"""Running evaluators in less than float32, when a protocol asks for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from ..core.precision import Precision, fp32_kernels

_PRODUCTS = (functional.conv2d, functional.linear)


@contextmanager
def reduced(precision: Precision, device: str) -> Iterator[None]:
    """A CPU has neither format, so it rounds as they do: a signature means the same everywhere."""
    if device == "cpu":
        with _Rounding(precision):
            yield
    elif precision == "tf32":
        with fp32_kernels("tf32"):
            yield
    else:
        with torch.autocast("cuda", torch.float16):
            yield


class _Rounding(TorchFunctionMode):
    """Both formats multiply with ten bits of mantissa. fp16 also keeps its results so."""

    def __init__(self, precision: Precision) -> None:
        super().__init__()
        self._half = precision == "fp16"

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func not in _PRODUCTS:
            return func(*args, **kwargs or {})
        result = func(*map(self._rounded, args[:2]), *args[2:], **kwargs or {})
        return self._rounded(result) if self._half else result

    def _rounded(self, values: torch.Tensor) -> torch.Tensor:
        if self._half:
            return values.half().float()
        return ((values.view(torch.int32) + 0x1000) & ~0x1FFF).view(torch.float32)
