"""Which methods lead a column. Controls and defects never do, and leaving out pairs is no help."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..metrics.aggregate import Estimate
from .lookup import PairValues, ResultLookup
from .model import ColumnRecord
from .paired import ALPHA, difference, holm


@dataclass(frozen=True)
class Ranking:
    best: list[str] = field(default_factory=list)
    tied: list[str] = field(default_factory=list)  # not significantly worse than the best
    remark: str | None = None


def rank(lookup: ResultLookup, metric: str) -> Ranking:
    column = lookup.columns[metric]
    if not column.is_ranked or lookup.is_labelled:  # whose rows are data, and not rivals
        return Ranking()
    shown = {
        name: figure
        for name in lookup.contenders
        if (figure := lookup.figure(name, metric)).value is not None
        and not figure.defect
        and not lookup.is_thin(name, metric)
    }
    if len(shown) < 2:
        return Ranking(list(shown))
    counts = {name: figure.n_scored for name, figure in shown.items()}
    scores: dict[str, PairValues] = {}
    if lookup.has_scores(metric):
        scores = filled(column, {name: lookup.scores(name, metric) for name in shown})
        estimates = {name: own.estimate(quick=True) for name, own in scores.items()}
    else:
        estimates = {name: lookup.stored(name, metric) for name in shown}
    best = leaders(column, estimates, counts)
    leader = best[0]
    if not scores and counts[leader] < max(counts.values()):
        return Ranking(remark="Not ranked, since the leading row scored fewer pairs than another.")
    rivals = [name for name in shown if name not in best]
    groups = scores[leader].n_groups if scores else lookup.n_groups(leader)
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
    if not scores and any(test.p is None for test in tests):
        return Ranking(best, tied, "Ranked without a test, so the lead may be chance.")
    printed = leaders(column, {name: Estimate(f.value) for name, f in shown.items()}, counts)
    remark = "Ranked with each unscored pair at the column's worst value, which changes the leader."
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
    high_is_good = np.array(
        [
            [(column.higher_is_better == (weight > 0)) != aggregate.falls_as_values_rise]
            for weight, aggregate in zip(any_one.weights.values(), any_one.aggregates, strict=True)
        ]
    )
    seen = np.hstack([own.values for own in scores.values()])
    low, high = (extreme.reduce(seen, axis=1, keepdims=True) for extreme in (np.fmin, np.fmax))
    worst, best = np.where(high_is_good, low, high), np.where(high_is_good, high, low)
    if any_one.aggregates[0].labelled:
        worst = np.where(any_one.references == 1, worst, best)
    return {
        name: replace(
            own,
            values=np.where(wanted & ~own.scored, worst, own.values),
            references=np.where(np.isnan(own.references), best, own.references),
        )
        for name, own in scores.items()
    }
