"""ONNX graphs that keep their tensors in further files."""

import mmap
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from ..core.errors import InputError
from .catalogue import pick


def graph_file(files: Sequence[Path]) -> Path:
    return pick(files, ".onnx") if len(files) > 1 else pick(files)


def with_external_data(files: Sequence[Path]) -> list[Path]:
    graphs = [file for file in files if file.suffix.lower() == ".onnx"]
    data = [path for graph in graphs for path in external_data(graph).values()]
    return list(dict.fromkeys([*files, *data]))


def external_data(graph: Path) -> dict[str, Path]:
    """The files that a graph names, by that name. They lie beside it, wherever the run starts."""
    if not _may_name_files(graph):
        return {}
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(graph.read_bytes())
    except DecodeError:
        return {}  # opening it will say so
    files = {}
    for name in sorted(set(_locations(model))):
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts or "\\" in name:
            raise InputError(f"{graph}: its external data, {name}, must lie in its own folder")
        if not (path := graph.parent / name).is_file():
            raise InputError(f"{graph}: its external data, {name}, is not beside it")
        files[name] = path
    return files


def _may_name_files(graph: Path) -> bool:
    """Spares a rerun from parsing every graph."""
    if not graph.stat().st_size:
        return False
    with graph.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(b"\x08location") >= 0


def _locations(message: Any) -> Iterator[str]:
    """Tensors can sit in initialisers, constants, subgraphs and functions."""
    if message.DESCRIPTOR.name == "TensorProto":
        yield from (entry.value for entry in message.external_data if entry.key == "location")
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _locations(part)
