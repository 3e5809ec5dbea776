"""Reading the format that torch wrote before 1.6, which its own safe loader no longer takes.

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

_MAGIC = (0x1950A86A20F9469CFC6C).to_bytes(10, "little")  # the first thing that is pickled
_LAYER_HOMES = ("torch.nn.modules.", "network.", "pretrainedmodels.models.")
_STORAGES = {
    "FloatStorage": torch.float32,
    "HalfStorage": torch.float16,
    "DoubleStorage": torch.float64,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}
# What training scripts save beside the weights, such as a best score. It is never looked at.
_EXTRAS = {
    *(
        f"numpy.{core}.multiarray.{name}"
        for core in ("core", "_core")
        for name in ("scalar", "_reconstruct")
    ),
    *("numpy.dtype", "numpy.ndarray", "_codecs.encode", "collections.Counter"),
    *("torch.Size", "torch.device"),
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
    def __init__(self, file: IO[bytes], layers: bool = False) -> None:
        super().__init__(file, encoding="latin1")
        self.layers = layers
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
            case _ if f"{module}.{name}" in _EXTRAS:
                return type(
                    "Extra", (), dict.fromkeys(("__init__", "__setstate__"), lambda *_: None)
                )
            case _ if self.layers and module.startswith(_LAYER_HOMES):
                return type("Layer", (), {})
        raise pickle.UnpicklingError(f"GLOBAL {module}.{name} is not allowed")

    def persistent_load(self, reference: Any) -> Any:
        if reference[0] == "module":
            return reference[1]
        _, dtype, key, _device, _length, view = reference
        self.types[key] = dtype
        return _Storage(key, view[1] if view else 0)


def is_legacy(path: Path) -> bool:
    with path.open("rb") as file:
        return (start := file.read(32)).startswith(pickle.PROTO) and _MAGIC in start


def read_legacy(path: Path, layers: bool) -> Any:
    """The file's mappings and tensors. With `layers`, a whole module gives its `state_dict()`."""
    with path.open("rb") as file:
        for _ in ("magic number", "version", "platform"):
            _Unpickler(file).load()
        reader = _Unpickler(file, layers)
        root = reader.load()
        values = {key: _values(file, reader.types[key]) for key in _Unpickler(file).load()}

    def filled(node: Any) -> Any:
        if isinstance(node, _View):
            start = node.storage.offset + node.offset
            return values[node.storage.key].as_strided(node.shape, node.strides, start)
        return {key: filled(v) for key, v in node.items()} if isinstance(node, dict) else None

    return filled(dict(_views(root)) if hasattr(root, "_modules") else root)


def _values(file: IO[bytes], dtype: torch.dtype) -> torch.Tensor:
    header = file.read(8)
    count = int.from_bytes(header, "little")
    if len(header) == 8 and not count:
        return torch.empty(0, dtype=dtype)
    return torch.frombuffer(bytearray(file.read(count * dtype.itemsize)), dtype=dtype, count=count)


def _views(layer: Any, prefix: str = "") -> Iterator[tuple[str, _View]]:
    for name, view in (*layer._parameters.items(), *layer._buffers.items()):
        if view is not None:
            yield prefix + name, view
    for name, child in layer._modules.items():
        if child is not None:
            yield from _views(child, f"{prefix}{name}.")
