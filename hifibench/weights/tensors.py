"""Reading weight files without running them, and loading them strictly."""

import pickle
import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

from ..core.errors import InputError, some
from .legacy import is_legacy, read_legacy

type Tensors = dict[str, torch.Tensor]

_WRAPPERS = ("state_dict", "model", "model_state_dict", "net", "net_recon")
_COUNTER = "num_batches_tracked"  # old files have none, and inference reads none

# Training scripts often save a best score beside the weights, as a NumPy number.
torch.serialization.add_safe_globals(
    [
        *(
            (np.float64().__reduce__()[0], f"numpy.{core}.multiarray.scalar")  # type: ignore[list-item]
            for core in ("core", "_core")
        ),
        np.dtype,
        *(type(np.dtype(code)) for code in "?ilqefd"),
    ]
)


def read_tensors(path: Path, pickled_layers: bool = False) -> Tensors:
    """A checkpoint's tensors, unwrapped and without their wrappers' prefixes.

    `pickled_layers` also takes them out of a whole module in torch's legacy format.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            if path.suffix == ".safetensors":
                content: Any = load_file(path)
            elif is_legacy(path):
                content = read_legacy(path, pickled_layers)
            else:
                content = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(f"{path}: {_why_refused(path, error)}") from None
    for wrapper in _WRAPPERS:
        if isinstance(content, Mapping) and isinstance(content.get(wrapper), Mapping):
            content = content[wrapper]
    tensors = {
        _bare_key(str(key)): value
        for key, value in (content.items() if isinstance(content, Mapping) else ())
        if isinstance(value, torch.Tensor) and value.is_cpu and value.layout == torch.strided
    }
    if not tensors:
        raise InputError(f"{path}: holds no named tensors")
    return tensors


def _bare_key(key: str) -> str:
    """Without what DataParallel puts first, and what torch.compile puts at any depth."""
    return re.sub(r"^(module\.)+", "", re.sub(r"(?<![^.])_orig_mod\.", "", key))


def _why_refused(path: Path, error: Exception) -> str:
    advice = "In the program that made it, save the tensors: torch.save(model.state_dict(), FILE)"
    if named := re.search(r"GLOBAL (\S+)", str(error)):
        return (
            f"holds a pickled Python object ({named[1]}), which cannot be loaded without running "
            f"code. {advice}"
        )
    if "Unsupported operand" in str(error) and zipfile.is_zipfile(path):
        return (
            "was saved with a pickle protocol that torch's safe loader does not read, or its "
            f"pickle is damaged. {advice}"
        )
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            names = {name.rpartition("/")[2] for name in archive.namelist()}
        if "constants.pkl" in names:
            return f"is a TorchScript program, which is never run. {advice}"
        if "data.pkl" not in names:
            return "is an archive of other files; unpack it, and give the weights in it"
    if path.suffix.lower() in (".onnx", ".h5", ".pb", ".npz", ".npy"):
        return f"is a {path.suffix} file, but this network takes torch or safetensors weights"
    return "not a whole file of plain tensors: it is cut off, damaged, or of another format"


def load_strictly[M: nn.Module](
    module: M, tensors: Tensors, path: Path, unused: Sequence[str] = ()
) -> M:
    """Fill every tensor of the module. Only keys that start with one of `unused` may be left.

    A module built under `torch.device("meta")`, which skips initialisation, ends up on the CPU.
    """
    state = module.state_dict()
    expected = {key: value for key, value in state.items() if not key.endswith(_COUNTER)}
    given = {
        key: value
        for key, value in tensors.items()
        if not key.endswith(_COUNTER) and not key.startswith(tuple(unused))
    }
    faults = {
        "lacks": [key for key in expected if key not in given],
        "has unexpected": [key for key in given if key not in expected],
        "has wrongly shaped": [
            f"{key} {tuple(given[key].shape)} for {tuple(value.shape)}"
            for key, value in expected.items()
            if key in given and given[key].shape != value.shape
        ],
        "has wrongly typed": [
            key
            for key, value in expected.items()
            if key in given and given[key].is_floating_point() != value.is_floating_point()
        ],
    }
    if found := [f"{fault} {some(keys)}" for fault, keys in faults.items() if keys]:
        raise InputError(f"{path}: not this network's weights. It {'; it '.join(found)}.")
    given = {key: value.detach().to(expected[key].dtype) for key, value in given.items()}
    if broken := [key for key, value in given.items() if not value.isfinite().all()]:
        raise InputError(f"{path}: has non-finite values in {some(broken)}")
    counters = {key: torch.tensor(0) for key in state if key not in expected}
    module.load_state_dict(given | counters, assign=any(value.is_meta for value in state.values()))
    return module.eval().requires_grad_(False)


def read_arrays(path: Path) -> Any:
    """A pickle that holds only containers and NumPy arrays."""
    try:
        with path.open("rb") as file:
            return _ArrayUnpickler(file, encoding="latin1").load()
    except Exception as error:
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
