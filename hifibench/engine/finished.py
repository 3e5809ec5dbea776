"""Finished scenes, inspections and cells, cached so that an unchanged rerun needs no torch."""

import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from ..cache.store import Cache
from ..core.devices import backend
from ..core.hashing import key_of
from ..metrics.aggregate import Estimate
from ..metrics.metric import Score
from ..networks.scores import Scores
from .inspection import Inspection, Scene
from .plan import Plan
from .scoring import Cell
from .signatures import Column

_VERSION = 1
_RECORDS: dict[str, Callable[..., Any]] = {
    c.__name__: c for c in (Scene, Inspection, Cell, Score, Estimate)
}


class Finished:
    """A key is None where the result cannot be known beforehand, as for a Python function."""

    def __init__(self, plan: Plan, scene: dict[str, Any], cache: Cache, device: str) -> None:
        self._plan = plan
        # Keyed by the device that was asked for: telling which `auto` means would need torch.
        self._shelf = cache.shelf("columns", _VERSION, scene, backend(device))
        self._methods = {
            name: supply.contents
            and key_of(
                supply.contents,
                supply.may_be_crops,
                supply.codec,
                plan.protocol.methods[name].codec,
            )
            for name, supply in plan.supplies.items()
        }
        # Reasons name files, and thumbnails are optional.
        self.scene_key = key_of(
            [str(frame) for frame in plan.contents],
            plan.protocol.thumbnails,
            plan.table.dataset.codec,
        )

    def inspection_key(self, method: str) -> str | None:
        files = [str(frame) for frame in self._plan.supplies[method].frames]
        return (
            key_of(self._methods[method], files, self.scene_key) if self._methods[method] else None
        )

    def cell_key(self, method: str, column: Column) -> str | None:
        network = self._plan.protocol.network(column.metric.network)
        if not (self._methods[method] and network.cacheable):
            return None
        row = method if isinstance(network, Scores) else None
        return key_of(
            self._methods[method], row, column.signed, self._plan.networks[column.metric.network]
        )

    def get(self, key: str | None) -> Any:
        content = self._shelf.get(key) if key else None
        return None if content is None else json.loads(content, object_hook=_decode)

    def put(self, key: str | None, record: Any) -> Any:
        if key:
            self._shelf.put(key, json.dumps(record, default=_encode).encode())
        return record


def _encode(value: Any) -> Any:
    if is_dataclass(value):
        return {"record": type(value).__name__} | {
            f.name: getattr(value, f.name) for f in fields(value)
        }
    return {"array": value.tolist()} if isinstance(value, np.ndarray) else value.item()


def _decode(content: dict[str, Any]) -> Any:
    if "array" in content:
        return np.array(content["array"], float)
    return _RECORDS[content.pop("record")](**content)
