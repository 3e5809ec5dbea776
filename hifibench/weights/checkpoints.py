"""Checkpoints that describe themselves: safetensors files with a JSON header in their metadata."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from safetensors import SafetensorError, safe_open

from ..core.errors import InputError
from ..core.files import replacing
from ..core.hashing import key_of
from ..core.settings import Names, Settings, validate
from .store import refuse_placeholder

if TYPE_CHECKING:
    from torch import Tensor

FORMAT = 1
_KEY = "hifibench"
_CHECKSUM = "checksum"  # beside the header's fields, in all but the earliest files
_PUBLISHED = ("ffpp", "london", "orl")  # in every copy of these, a name means the same person
_MOST_FILES = 20_000  # keeps a header below half a megabyte

type Role = Literal["generator", "detector", "state"]
_ROLES = {"generator": "a generator", "detector": "a detector", "state": "a training run's state"}


class Cost(Settings):
    """Of one swap, frozen helpers included."""

    parameters: int
    macs: int


class Header(Settings):
    format: int = FORMAT
    role: Role
    kind: str  # the plug-in that reads the tensors
    settings: dict[str, Any] = {}  # that plug-in's
    recognisers: Names = ()  # the kinds that it was trained with
    regressors: Names = ()  # likewise, of shape, pose and expression
    trained_on: Names = ()  # identities
    trained_from: Names = ()  # tells the dataset that those names belong to; see `provenance`
    step: int = 0
    recipe: dict[str, Any] = {}
    cost: Cost | None = None


def provenance(dataset: str, digests: Iterable[str]) -> tuple[str, ...]:
    """A published dataset's kind, and the marks of an even sample of the training files."""
    marks = sorted({file_mark(digest) for digest in digests})[:_MOST_FILES]
    return (dataset, *marks) if dataset in _PUBLISHED else tuple(marks)


def file_mark(digest: str) -> str:
    return digest[:16]


def read_header(path: Path, role: Role) -> Header:
    """What a checkpoint says of itself. This does not import torch."""
    return _read_description(path, role)[0]


def _read_description(path: Path, role: Role) -> tuple[Header, dict[str, Any]]:
    """The header, and the JSON that it was read from."""
    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint")
    refuse_placeholder(path)
    try:
        with safe_open(path, "numpy") as file:
            content = json.loads((file.metadata() or {}).get(_KEY, "null"))
    except (SafetensorError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a whole safetensors checkpoint ({error})") from None
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise InputError(f"{path}: holds tensors, but no description by hifibench")
    if content["format"] > FORMAT:
        raise InputError(
            f"{path} has checkpoint format {content['format']}, but this hifibench reads up to "
            f"format {FORMAT}; upgrade hifibench"
        )
    header = validate(Header, {k: v for k, v in content.items() if k != _CHECKSUM}, path)
    if header.role != role:
        raise InputError(f"{path} is {_ROLES[header.role]}, not {_ROLES[role]}")
    return header, content


def read_checkpoint(path: Path, role: Role) -> tuple[Header, dict[str, Tensor]]:
    from safetensors.torch import load_file

    (header, content), tensors = _read_description(path, role), load_file(path)
    if _CHECKSUM in content and content.pop(_CHECKSUM) != key_of(content, tensor_digests(tensors)):
        raise InputError(f"{path} is damaged: its content does not match its checksum")
    return header, tensors


def tensor_digests(tensors: Mapping[str, Tensor]) -> dict[str, tuple[str, list[int], str]]:
    """Safetensors notices a file that is cut short, but not one whose bytes have changed."""
    import torch

    digests = {}
    for key, tensor in tensors.items():
        data = tensor.detach().cpu().flatten().contiguous().view(torch.uint8).numpy().data
        digests[key] = str(tensor.dtype), list(tensor.shape), hashlib.sha256(data).hexdigest()
    return digests


def write_checkpoint(path: Path, header: Header, tensors: Mapping[str, Tensor]) -> None:
    """Replace `path` in one step, or leave it as it was."""
    write_copies(path, header, {key: host_copy(tensor) for key, tensor in tensors.items()})


def host_copy(tensor: Tensor) -> Tensor:
    import torch

    return tensor.detach().to("cpu", memory_format=torch.contiguous_format, copy=True)


def write_copies(path: Path, header: Header, copies: dict[str, Tensor]) -> None:
    """`write_checkpoint`, straight from the memory of tensors that `host_copy` made."""
    from safetensors.torch import save_file

    content = json.loads(header.model_dump_json())
    if header.role != "state":  # which has a checksum of its own, and can be gigabytes
        content[_CHECKSUM] = key_of(content, tensor_digests(copies))
    try:
        with replacing(path) as scratch:
            scratch.touch()
            usual = scratch.stat().st_mode  # safetensors makes a file that only its owner can read
            save_file(copies, scratch, {_KEY: json.dumps(content, separators=(",", ":"))})
            scratch.chmod(usual)
    except SafetensorError as error:
        raise OSError(f"{path}: {error}") from None
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{key}": tensor for key, tensor in tensors.items()}


def under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The inverse of `prefixed`."""
    start = f"{prefix}."
    return {key.removeprefix(start): t for key, t in tensors.items() if key.startswith(start)}
