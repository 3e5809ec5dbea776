"""Taking the tensors out of a whole module that torch pickled in its old format.

Nothing that the file names is imported or run. Each permitted name gets a plain container or a
stand-in that only holds data, any other name is refused, and embedded source code is ignored.
"""

import pickle
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import torch

from hifibench.core.errors import InputError
from hifibench.weights.tensors import Tensors, bare_key

_MAGIC = pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2)
_LAYER_HOMES = ("torch.nn.modules.", "network.", "pretrainedmodels.models.")
_STORAGES = {
    "FloatStorage": torch.float32,
    "HalfStorage": torch.float16,
    "DoubleStorage": torch.float64,
    "LongStorage": torch.int64,
}


class _Storage(NamedTuple):
    key: str
    offset: int


@dataclass
class _View:
    """Where a tensor lies in a storage, whose values come later in the file."""

    storage: _Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin1")
        self.types: dict[str, torch.dtype] = {}

    def find_class(self, module: str, name: str) -> Any:
        # Stand-ins are made afresh, because a pickle can set their attributes.
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "builtins" | "__builtin__", "set":
                return set
            case "torch" | "torch.cuda", _ if name in _STORAGES:
                return _STORAGES[name]
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda *arguments: _View(*arguments[:4])
            case ("torch._utils", "_rebuild_parameter") | ("torch.nn.parameter", "Parameter"):
                return lambda view, *_: view
            case "torch.nn.backends.thnn", "_get_thnn_function_backend":
                return lambda: None
            case _ if module.startswith(_LAYER_HOMES):
                return type("Layer", (), {})
        raise pickle.UnpicklingError(f"it names {module}.{name}, which is not allowed")

    def persistent_load(self, reference: Any) -> Any:
        if reference[0] == "module":
            return reference[1]
        _, dtype, key, _device, _length, view = reference
        self.types[key] = dtype
        return _Storage(key, view[1] if view else 0)


def is_old_format(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def read_pickled_module(path: Path) -> Tensors:
    """What `state_dict()` would give."""
    try:
        with path.open("rb") as file:
            for _ in ("magic number", "version", "platform"):
                _Unpickler(file).load()
            reader = _Unpickler(file)
            root = reader.load()
            values = {key: _values(file, reader.types[key]) for key in _Unpickler(file).load()}
        return {
            bare_key(name): values[view.storage.key].as_strided(
                view.shape, view.strides, view.storage.offset + view.offset
            )
            for name, view in _views(root)
        }
    except Exception as error:  # a damaged pickle can raise anything
        cause = error if isinstance(error, pickle.UnpicklingError) else type(error).__name__
        raise InputError(f"{path}: not a whole pickled network: {cause}") from None


def _values(file: IO[bytes], dtype: torch.dtype) -> torch.Tensor:
    count = int.from_bytes(file.read(8), "little")
    return torch.frombuffer(bytearray(file.read(count * dtype.itemsize)), dtype=dtype, count=count)


def _views(layer: Any, prefix: str = "") -> Iterator[tuple[str, _View]]:
    for name, view in (*layer._parameters.items(), *layer._buffers.items()):
        if view is not None:
            yield prefix + name, view
    for name, child in layer._modules.items():
        if child is not None:
            yield from _views(child, f"{prefix}{name}.")
