"""A protocol and a plan for pairs that have no files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..cache.store import Cache
from ..cache.table import CacheTable
from ..core.errors import Problems
from ..core.settings import validate
from ..datasets.dataset import Pair, PairTable
from ..engine.extractors import feature_name
from ..engine.plan import Plan
from ..engine.thumbnails import OUTLINE
from ..media.frames import Frame, MediaFile
from ..methods.method import Method, SwapSet
from ..networks.scores import ScoreTable
from ..protocol.model import Protocol
from ..weights.fetch import check_obtainable
from .ledger import Real

METHOD = "swap"


class MemoryCache(Cache):
    """It reads and writes no files."""

    def table_named(self, name: str, lasting: bool = True) -> CacheTable:
        return super().table_named(name, lasting=False)


def protocol_of(settings: Mapping[str, Any]) -> Protocol:
    """Raises one InputError for all that is wrong or missing, before any training has begun."""
    document = {"name": "SwapMetrics", "dataset": "pairs", **settings}
    protocol, problems = validate(Protocol, document, "SwapMetrics"), Problems()
    if not protocol.metrics:
        problems.add("there is no metric to compute")
    for name, metric in protocol.measured().items():
        if protocol.needs_clips(metric):
            problems.add(f"metric {name}: needs clips, and a batch holds stills; use hifibench.run")
        elif metric.split or isinstance(protocol.network(metric.network), ScoreTable):
            problems.add(f"metric {name}: a batch has no splits or pair_ids; use hifibench.run")
    problems.raise_any()
    for part in (protocol.finder, *protocol.used_networks().values()):
        with problems.collect():
            check_obtainable(part)
    problems.raise_any()
    return protocol.model_copy(update={"methods": {METHOD: Method.named("files", path=".")}})


def extractor_names(protocol: Protocol) -> list[str]:
    """In the order of a frame's values. Outlines show whether a swap belongs to its target."""
    return [OUTLINE, *dict.fromkeys(map(feature_name, protocol.measured().values()))]


def plan_of(protocol: Protocol, sides: Sequence[Sequence[Real]]) -> tuple[Plan, list[Real]]:
    """As for a `pairs` table of these targets and sources, and what each real frame stands for."""
    rows: dict[Real, int] = {}
    places = [[rows.setdefault(real, len(rows)) for real in own] for own in sides]
    frames = [Frame(MediaFile(Path(f"{row}.png"))) for row in rows.values()]
    people = [real.identity or str(frames[row]) for real, row in rows.items()]
    pairs = [
        Pair(
            pair_id=f"pair {number}",
            group=people[target],
            source=frames[source[0]] if source else None,
            target=frames[target],
            source_identity=people[source[0]] if source else None,
            target_identity=people[target],
        )
        for number, (target, *source) in enumerate(places)
    ]
    table = PairTable(protocol.dataset, pairs, [], {}, protocol.dataset.names_people(pairs))
    plan = Plan(
        protocol,
        table,
        {METHOD: SwapSet({}, may_be_crops=True)},
        method_code={},
        frames=frames,
        contents=[real.digest for real in rows],
        target_rows=np.array([both[0] for both in places]),
        source_rows=np.array([both[-1] for both in places]),
        decoy_rows={},
        finder={},
        finder_code="",
        networks={name: {"name": name} for name in protocol.used_networks()},
        metrics={},
    )
    return plan, list(rows)
