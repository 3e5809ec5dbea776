"""Finished summaries and figures, cached so that an unchanged rerun needs no torch."""

import base64
import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from ..cache.code import code_key
from ..cache.plugins import plugin_key
from ..cache.store import Cache
from ..core.hashing import key_of
from ..metrics.aggregate import Estimate
from ..metrics.metric import Score
from ..networks.scores import ScoreTable
from .embedding import NetworkLoader
from .extraction import tracks_key
from .plan import Plan
from .scoring import MetricResult
from .signatures import Column
from .summaries import RealSummary, SwapSummary

_VERSION = 3
_RECORDS: dict[str, Callable[..., Any]] = {
    c.__name__: c for c in (RealSummary, SwapSummary, MetricResult, Score, Estimate)
}


class ResultCache:
    def __init__(self, plan: Plan, signed: dict[str, Any], cache: Cache, device: str) -> None:
        self._plan = plan
        self._table = cache.table(
            "columns", _VERSION, signed, plan.table.names_people, tracks_key(plan, device)
        )
        self.loaders = {name: NetworkLoader(name, plan, cache, device) for name in plan.networks}
        # Results are judged together, and clips in another way.
        covered = np.packbits([plan.scored_pairs, plan.numbers >= 0]).tobytes().hex()
        self._methods = {
            name: key_of(
                swaps.keys, plan.method_code[name], swaps.may_be_crops, swaps.is_checked, covered
            )
            for name, swaps in plan.swaps.items()
        }
        self._metrics = {name: plugin_key(m, cache) for name, m in plan.protocol.measured().items()}
        self._degradations = code_key("hifibench.media.degradations")
        self.real_key = key_of(
            [str(frame.file) for frame in plan.frames],  # reasons name files
            plan.protocol.thumbnails is False,
            plan.table.dataset.codec,
            covered,
        )

    def keep_nothing_of(self, method: str) -> None:
        del self._methods[method]

    def swap_key(self, method: str) -> str | None:
        if method not in self._methods:
            return None
        swaps, declared = self._plan.swaps[method], self._plan.protocol.methods[method].codec
        files = [str(frame.file) for frame in (swaps.stored or {}).values()]
        return key_of(self._methods[method], files, swaps.codec, declared, self.real_key)

    def figure_key(self, method: str, column: Column) -> str | None:
        loader = self.loaders[column.metric.network]
        if not (loader.network.cacheable and method in self._methods):
            return None
        return key_of(
            self._methods[method],
            method if isinstance(loader.network, ScoreTable) else None,
            column.signed,
            loader.key,
            self._metrics[column.name],
            column.metric.degradation and self._degradations,
        )

    def get(self, key: str | None) -> Any:
        content = self._table.get(key) if key else None
        return None if content is None else json.loads(content, object_hook=_decode)

    def put(self, key: str | None, record: Any) -> Any:
        if key:
            self._table.put(key, json.dumps(record, default=_encode).encode())
        return record


def _encode(value: Any) -> Any:
    if is_dataclass(value):
        return {"record": type(value).__name__} | {
            f.name: getattr(value, f.name) for f in fields(value)
        }
    if isinstance(value, np.ndarray):
        return {"array": base64.b64encode(value.tobytes()).decode(), "dtype": value.dtype.str}
    return value.item()


def _decode(content: dict[str, Any]) -> Any:
    if "array" in content:
        return np.frombuffer(base64.b64decode(content["array"]), content["dtype"])
    return _RECORDS[content.pop("record")](**content) if "record" in content else content
