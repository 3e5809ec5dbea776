"""Refuses to set figures side by side that were made differently, and says how they differ."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..core.errors import InputError, some
from .model import RunRecord
from .paths import is_path

_ABSENT = "unset"
_WORDS = {
    "pairs count": "the number of pairs",
    "pairs names and groups": "the pairs' names or groups",
    "pairs labels": "the items' labels or methods",
    "pairs identities": "the pairs' identities",
    "pairs content": "the content of the real frames",
    "pairs of the split": "the pairs of the split",
    "videos": "which frames share a video",
    "network weights": "the network's weights",
    "network kind": "the network",
    "network": "the network",
    "face finder weights": "the face finder's weights",
    "face finder kind": "the face finder",
}
_SHARED = ("pairs", "face finder", "swap_faces", "equalise", "precision", "code", "rules")

Signed = Mapping[str, Any]


def dataset_settings(record: RunRecord) -> dict[str, Any]:
    """Without paths, which decide nothing and belong to one machine."""
    return {key: value for key, value in record.protocol["dataset"].items() if not _is_path(value)}


def signed_inputs(record: RunRecord) -> Signed:
    """What all columns of a run have signed."""
    signed = next(column.signed for column in record.columns.values() if "pairs" in column.signed)
    return {key: signed.get(key) for key in _SHARED}


def require_agreement(
    subject: str, columns: Mapping[str, tuple[Signed, Signed]], datasets: tuple[Signed, Signed]
) -> None:
    """`subject` names the two sides; `columns` holds what each has signed, by column."""
    causes: dict[str, list[str]] = {}
    for name, (first, second) in columns.items():
        for cause in dict.fromkeys(_causes(first, second)):
            causes.setdefault(cause, []).append(name)
    if not causes:
        return
    lines = [
        cause + (f" (in {some(names, 6)})" if len(names) < len(columns) else "")
        for cause, names in causes.items()
    ]
    if any(first.get("pairs") != second.get("pairs") for first, second in columns.values()):
        lines += _causes(*datasets, ("dataset",))
    raise InputError(f"{subject}: their signatures differ in\n- " + "\n- ".join(lines))


def _causes(first: Signed, second: Signed, path: tuple[str, ...] = ()) -> Iterator[str]:
    # Parts of different kinds share no settings worth listing.
    keys = ["kind"] if first.get("kind") != second.get("kind") else {**first, **second}
    for key in keys:
        a, b = first.get(key), second.get(key)
        if isinstance(a, Mapping) and isinstance(b, Mapping):
            # Overall signs its terms, whose causes read like their own.
            yield from _causes(a, b, () if path == ("columns",) else (*path, key))
        elif a != b:
            place = " ".join((*path, key))
            name = _WORDS.get(place, ".".join((*path, key)))
            yield name if _is_hash(a) and _is_hash(b) else f"{name}: {_say(a)} against {_say(b)}"


def _say(value: Any) -> str:
    if isinstance(value, Mapping):
        return "-".join(str(value[key]) for key in ("kind", "strength") if key in value) or "set"
    return _ABSENT if value is None else "set" if _is_hash(value) else str(value)


def _is_hash(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(map(_is_hash, value))
    return isinstance(value, str) and re.fullmatch("[0-9a-f]{32,}", value) is not None


def _is_path(value: Any) -> bool:
    return any(map(_is_path, value)) if isinstance(value, list) else is_path(value)
