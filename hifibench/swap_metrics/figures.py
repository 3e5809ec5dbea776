"""From all the pairs that were seen to their figures, by a run's own checks and scorer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..cache.table import CacheTable
from ..core.errors import InputError
from ..engine.checks.verify import Verifier
from ..engine.extraction import Extracted, Extraction
from ..engine.extractors import Extractor
from ..engine.options import Options
from ..engine.scoring import MetricResult, Scorer, with_derived
from ..engine.values import pack, unpack
from ..faces.track import STATUSES
from ..metrics.metric import undefined
from ..protocol.model import Protocol
from .ledger import Entry
from .planning import METHOD, MemoryCache, extractor_names, plan_of
from .seeing import track_of


@dataclass(frozen=True)
class Figures:
    results: Mapping[str, MetricResult]
    statuses: Counter[str]

    @property
    def coverage(self) -> float:
        """The share of all the pairs given whose three faces were found, and fit together."""
        return self.statuses["ok"] / max(1, self.statuses.total())


def figures_of(protocol: Protocol, entries: Sequence[Entry]) -> Figures:
    if not entries:
        return _none(protocol, "no pair has been given", 0)
    if len({tuple(bool(real.identity) for real in entry.reals) for entry in entries}) > 1:
        raise InputError("give sources, and identities, with every batch or with none")
    plan, frames = plan_of(protocol, [entry.reals for entry in entries])
    extractors, cache = {name: Extractor() for name in extractor_names(protocol)}, MemoryCache()
    for extractor in extractors.values():
        extractor.table = CacheTable(None)
    seen = {real: own for e in entries for real, own in zip(e.reals, e.seen, strict=True)}
    extraction = Extraction(plan, cache, "cpu", Options(), extractors)
    extraction.reals = _filed("real", [seen[real] for real in frames], extractors)
    swaps = _filed("swap", [entry.swap for entry in entries], extractors)
    try:
        swaps = Verifier(extraction, cache)(METHOD, swaps).swaps
    except InputError as refusal:  # a run would stop here, which a training must not
        cause = str(refusal).splitlines()[0].removeprefix(f"method {METHOD}: ")
        return _none(protocol, f"the generator is refused: {cause}", len(entries))
    scorer = Scorer(extraction, {METHOD: swaps})
    measured = {name: scorer.result(METHOD, metric) for name, metric in protocol.measured().items()}
    statuses = Counter(STATUSES[status] for status in swaps.track.records["status"].tolist())
    return Figures(with_derived(protocol.metrics, measured), statuses)


def _none(protocol: Protocol, reason: str, pairs: int) -> Figures:
    results = dict.fromkeys(protocol.metrics, MetricResult(undefined(reason), pairs, 0))
    return Figures(results, Counter(mismatched=pairs))


def _filed(kind: str, seen: Sequence[bytes], extractors: Mapping[str, Extractor]) -> Extracted:
    """Each frame as a clip of its own, in the extractors' tables."""
    keys = [f"{kind} {row}" for row in range(len(seen))]
    for key, own in zip(keys, seen, strict=True):
        if own:
            for extractor, value in zip(extractors.values(), unpack(own)[1:], strict=True):
                extractor.table.put(key, pack([value]))
    return Extracted(track_of(seen), np.array(keys, "S32"), np.zeros(len(seen), int))
