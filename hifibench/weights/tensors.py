"""Reading weight files without running them, and loading them strictly."""

import pickle
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
import safetensors
import torch
from safetensors.torch import load_file
from torch import nn

from ..core.errors import InputError, some

Tensors: TypeAlias = dict[str, torch.Tensor]
M = TypeVar("M", bound=nn.Module)

_WRAPPERS = ("state_dict", "model", "model_state_dict", "net", "net_recon")


def read_tensors(path: Path) -> Tensors:
    """A checkpoint's tensors, unwrapped and without DataParallel's prefix."""
    try:
        with warnings.catch_warnings(action="ignore"):
            content: Any = (
                load_file(path)
                if path.suffix == ".safetensors"
                else torch.load(path, map_location="cpu", weights_only=True)
            )
    except (pickle.UnpicklingError, RuntimeError, EOFError, safetensors.SafetensorError) as error:
        raise InputError(f"{path}: not a file of plain tensors ({type(error).__name__})") from None
    for wrapper in _WRAPPERS:
        if isinstance(content, Mapping) and isinstance(content.get(wrapper), Mapping):
            content = content[wrapper]
    if not isinstance(content, Mapping):
        raise InputError(f"{path}: holds no named tensors")
    return {
        key.removeprefix("module."): value
        for key, value in content.items()
        if isinstance(value, torch.Tensor)
    }


def load_strictly(module: M, tensors: Tensors, path: Path, unused: Sequence[str] = ()) -> M:
    """Fill every tensor of the module. Only keys that start with one of `unused` may be left."""
    expected = {k: v for k, v in module.state_dict().items() if "num_batches_tracked" not in k}
    given = {
        key: value
        for key, value in tensors.items()
        if "num_batches_tracked" not in key and not key.startswith(tuple(unused))
    }
    faults = {
        "lacks": [key for key in expected if key not in given],
        "has unexpected": [key for key in given if key not in expected],
        "has wrongly shaped": [
            f"{key} {tuple(given[key].shape)} for {tuple(value.shape)}"
            for key, value in expected.items()
            if key in given and given[key].shape != value.shape
        ],
        "has non-finite values in": [k for k, v in given.items() if not v.isfinite().all()],
    }
    if found := [f"{fault} {some(keys)}" for fault, keys in faults.items() if keys]:
        raise InputError(f"{path}: not this network's weights. It {'; it '.join(found)}.")
    module.load_state_dict({**module.state_dict(), **given})
    return module.eval().requires_grad_(False)


def read_arrays(path: Path) -> Any:
    """A pickle that holds only containers and NumPy arrays."""
    try:
        with path.open("rb") as file:
            return _ArrayUnpickler(file, encoding="latin1").load()
    except (pickle.UnpicklingError, EOFError, ValueError, TypeError, IndexError) as error:
        raise InputError(f"{path}: not a file of plain arrays: {error}") from None


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            "_reconstruct": np.empty(0).__reduce__()[0],
            "ndarray": np.ndarray,
            "dtype": np.dtype,
        }
        if module.partition(".")[0] != "numpy" or name not in allowed:
            raise pickle.UnpicklingError(f"it names {module}.{name}")
        return allowed[name]
