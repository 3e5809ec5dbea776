"""A reproducible benchmark and forensics suite for face swapping."""

import os
import time
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import run as run
    from .citations import cite as cite
    from .core.errors import InputError as InputError
    from .methods.function import Function as Function
    from .networks.module import Detector as Detector
    from .qualitative import grid as grid
    from .render.api import compare as compare
    from .render.api import gate as gate
    from .render.api import report as report
    from .render.api import write_baseline as write_baseline
    from .results.folder import load as load
    from .results.model import Results as Results
    from .swap_metrics.metric import SwapMetrics as SwapMetrics
    from .verification import verify as verify

IMPORTED_AT = time.time_ns()  # source that has changed since may not be what is running

# These libraries read their switches when first imported.
for _switch in ("ORT_DISABLE_TELEMETRY", "OPENVINO_TELEMETRY_OPTOUT", "HF_HUB_DISABLE_TELEMETRY"):
    os.environ[_switch] = "1"

_HOMES = {
    "run": ".api",
    "load": ".results.folder",
    "report": ".render.api",
    "grid": ".qualitative",
    "cite": ".citations",
    "compare": ".render.api",
    "gate": ".render.api",
    "write_baseline": ".render.api",
    "verify": ".verification",
    "Results": ".results.model",
    "Function": ".methods.function",
    "Detector": ".networks.module",
    "SwapMetrics": ".swap_metrics.metric",
    "InputError": ".core.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import the public names on first use, so that the command line starts quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'hifibench' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
