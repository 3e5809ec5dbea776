"""Which methods lead a column. Controls and defects never do, and leaving out pairs is no help."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..metrics.aggregate import Estimate
from .lookup import PairValues, ResultLookup
from .model import ColumnRecord
from .paired import ALPHA, difference, holm


@dataclass(frozen=True)
class Ranking:
    best: list[str] = field(default_factory=list)
    tied: list[str] = field(default_factory=list)  # not significantly worse than the best
    remark: str | None = None


class Entry(NamedTuple):
    """A figure that competes with others on the same pairs."""

    lookup: ResultLookup
    method: str
    metric: str


def rank(lookup: ResultLookup, metric: str) -> Ranking:
    if not lookup.columns[metric].is_ranked or lookup.is_labelled:  # whose rows are no rivals
        return Ranking()
    return rank_among({name: Entry(lookup, name, metric) for name in lookup.contenders})


def rank_among(entries: Mapping[str, Entry]) -> Ranking:
    """Methods in one column, or the detectors of one row of a labelled set."""
    shown = {
        name: figure
        for name, (lookup, method, metric) in entries.items()
        if (figure := lookup.figure(method, metric)).value is not None
        and not figure.defect
        and not lookup.is_thin(method, metric)
    }
    if len(shown) < 2:
        tested = any(entry.lookup.is_labelled for entry in entries.values())  # or else no leader
        return Ranking([] if tested else list(shown))
    entries = {name: entries[name] for name in shown}
    lookup, _, metric = next(iter(entries.values()))
    column = lookup.columns[metric]
    counts = {name: figure.n_scored for name, figure in shown.items()}
    scores: dict[str, PairValues] = {}
    if lookup.has_scores(metric):
        scores = filled(
            column, {n: e.lookup.scores(e.method, e.metric) for n, e in entries.items()}
        )
        estimates = {name: own.estimate() for name, own in scores.items()}
    else:
        estimates = {name: e.lookup.stored(e.method, e.metric) for name, e in entries.items()}
    best = leaders(column, estimates, counts)
    leader = best[0]
    if not scores and counts[leader] < max(counts.values()):
        return Ranking(remark="Not ranked, since the leading row scored fewer pairs than another.")
    rivals = [name for name in shown if name not in best]
    groups = scores[leader].n_groups if scores else lookup.n_groups(entries[leader].method)
    tests = [
        difference(
            estimates[leader],
            estimates[name],
            groups,
            (scores[leader], scores[name]) if scores else None,
        )
        for name in rivals
    ]
    tied = [name for name, p in zip(rivals, holm(tests), strict=True) if p and p >= ALPHA]
    if lookup.is_labelled and any(test.p is None for test in tests):
        return Ranking(remark="Not ranked, since there are too few groups for a test.")
    if not scores and any(test.p is None for test in tests):
        return Ranking(best, tied, "Ranked without a test, so the lead may be chance.")
    printed = leaders(column, {name: Estimate(f.value) for name, f in shown.items()}, counts)
    unit = "item" if lookup.is_labelled else "pair"
    remark = (
        f"Ranked with each unscored {unit} at the column's worst value, which changes the leader."
    )
    return Ranking(best, tied, None if leader in printed else remark)


def leaders(
    column: ColumnRecord, estimates: Mapping[str, Estimate], counts: Mapping[str, int]
) -> list[str]:
    """Those with the best value as it is printed and, among them, the most scored pairs."""
    sign = 1 if column.higher_is_better else -1
    merits = {
        name: (sign * round(estimate.value, column.decimals), counts[name])
        for name, estimate in estimates.items()
        if estimate.value is not None
    }
    return [name for name, merit in merits.items() if merit == max(merits.values())]


def filled(column: ColumnRecord, scores: Mapping[str, PairValues]) -> dict[str, PairValues]:
    """Give each pair that only others scored the worst value that any of them has."""
    any_one = next(iter(scores.values()))
    wanted = np.any([own.scored for own in scores.values()], axis=0)
    if any_one.aggregates[0].labelled:
        return {name: _filled_items(own, wanted) for name, own in scores.items()}
    high_is_good = np.array(
        [
            [(column.higher_is_better == (weight > 0)) != aggregate.falls_as_values_rise]
            for weight, aggregate in zip(any_one.weights.values(), any_one.aggregates, strict=True)
        ]
    )
    seen = np.hstack([own.values for own in scores.values()])
    low, high = (extreme.reduce(seen, axis=1, keepdims=True) for extreme in (np.fmin, np.fmax))
    worst, best = np.where(high_is_good, low, high), np.where(high_is_good, high, low)
    return {
        name: replace(
            own,
            values=np.where(wanted & ~own.scored, worst, own.values),
            references=np.where(np.isnan(own.references), best, own.references),
        )
        for name, own in scores.items()
    }


def _filled_items(own: PairValues, wanted: Array) -> PairValues:
    """A fake takes the detector's lowest score and a real item its highest, since scales differ."""
    lacking = wanted & ~own.scored
    if own.aggregates[0].level == "video":
        lacking &= ~np.isin(own.videos, own.videos[own.scored[0]])
    worst = np.where(own.references == 1, np.nanmin(own.values), np.nanmax(own.values))
    return replace(own, values=np.where(lacking, worst, own.values))
