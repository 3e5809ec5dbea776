"""Paired differences between the methods of one run, or of two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..core.errors import InputError, some, unknown
from ..metrics.aggregate import Estimate
from .labelled import detector_columns
from .lookup import Figure, PairValues, ResultLookup
from .merging import aligned, labels, require_comparable, require_same_fakes
from .model import Results
from .paired import ALPHA, Difference, difference, holm
from .ranking import filled

_CHANGES = 3  # pairs listed for each metric


@dataclass(frozen=True)
class Side:
    lookup: ResultLookup
    method: str
    label: str
    # Where a detector is set against another: by each column of the first, its own.
    columns: Mapping[str, str] = field(default_factory=dict)

    def own(self, metric: str) -> str:
        return self.columns.get(metric, metric)

    def figure(self, metric: str) -> Figure:
        return self.lookup.figure(self.method, self.own(metric))

    def scores(self, metric: str) -> PairValues:
        return self.lookup.scores(self.method, self.own(metric))


@dataclass(frozen=True)
class Contrast:
    """One metric of two methods, on the pairs that both scored."""

    metric: str
    first: float | None
    second: float | None
    difference: Difference | None = None
    n_used: int = 0
    n_dropped: int = 0
    remark: str | None = None
    changes: Sequence[tuple[str, float, float]] = ()  # pair_id and both values, largest first
    p: float | None = None  # corrected for all tests of the comparison
    verdict: str = "no verdict"  # on the second: better, worse or no clear difference


@dataclass(frozen=True)
class Match:
    first: Side
    second: Side
    contrasts: list[Contrast]


@dataclass(frozen=True)
class Comparison:
    matches: list[Match]
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """One row for each two methods and metric. Differences are the second less the first."""
        rows = []
        for match in self.matches:
            for c in match.contrasts:
                low, high = (c.difference and c.difference.interval) or (None, None)
                rows.append(
                    {
                        "first": match.first.label,
                        "second": match.second.label,
                        "metric": c.metric,
                        "first_value": c.first,
                        "second_value": c.second,
                        "difference": c.difference and c.difference.value,
                        "ci_low": low,
                        "ci_high": high,
                        "p": c.p,
                        "verdict": c.verdict,
                        "n_used": c.n_used,
                        "n_dropped": c.n_dropped,
                        "remark": c.remark,
                    }
                )
        return pd.DataFrame(rows)


def compare(runs: Sequence[Results], methods: Sequence[str] = ()) -> Comparison:
    """Compare the methods of one run with the first of them, or a second run with a first."""
    first, second = runs[0], aligned(runs[-1], runs[0].record.columns)
    a, b = first.record.columns, second.record.columns
    if len(runs) == 1:
        lookup, notes = ResultLookup(first), list[str]()
        couples = (_detectors if lookup.is_labelled else _within)(lookup, methods)
    else:
        names = labels(runs)
        refusal = f"cannot compare {names[0]} with {names[1]}"
        require_comparable(first, second, refusal)
        couples, notes = _between(ResultLookup(first), ResultLookup(second), names, methods)
        if len(set(methods)) < 2:  # two names ask for two sets of fakes
            digests = {
                y.method: (x.lookup.methods[x.method].digest, y.lookup.methods[y.method].digest)
                for x, y in couples
            }
            notes += require_same_fakes(refusal, first, digests)
    if not (metrics := [name for name in a if name in b]):
        raise InputError(f"the runs share no metric: one has {some(a)}, the other {some(b)}")
    if alone := sorted(a.keys() ^ b.keys()):
        notes.append(f"Not compared, as only one run measured them: {', '.join(alone)}.")
    found = [[_contrast(x, y, metric) for metric in y.columns or metrics] for x, y in couples]
    corrected = iter(holm([c.difference or Difference(0) for row in found for c in row]))
    matches = [
        Match(*couple, [_judged(*couple, contrast, next(corrected)) for contrast in row])
        for couple, row in zip(couples, found, strict=True)
    ]
    return Comparison(
        matches, notes + list(dict.fromkeys(first.record.notes + second.record.notes))
    )


def _side(lookup: ResultLookup, method: str, run: str | None = None) -> Side:
    if method not in lookup.methods:
        raise InputError(f"{run or '--method'}: {unknown('method', method, lookup.methods)}")
    return Side(lookup, method, f"{method} ({run})" if run else method)


def _within(lookup: ResultLookup, methods: Sequence[str]) -> list[tuple[Side, Side]]:
    """One name is the reference for all others."""
    everyone = lookup.contenders if len(lookup.contenders) > 1 else list(lookup.methods)
    names = dict.fromkeys(methods if len(methods) > 1 else [*methods, *everyone])
    reference, *others = (_side(lookup, name) for name in names)
    if not others:
        raise InputError(f"nothing to compare {reference.method} with; give a second method or run")
    return [(reference, other) for other in others]


def _detectors(lookup: ResultLookup, names: Sequence[str]) -> list[tuple[Side, Side]]:
    """A labelled run's rows are data, so its detectors are compared, on each row's items."""
    columns = detector_columns(lookup)
    for name in set(names) - columns.keys():
        raise InputError(f"--method: {unknown('detector', name, columns)}")
    reference, *others = dict.fromkeys(names if len(names) > 1 else [*names, *columns])
    shared = {
        other: {
            name: columns[other][key]
            for key, name in columns[reference].items()
            if key in columns[other]
        }
        for other in others
    }
    if not others or not all(shared.values()):
        lacking = [other for other in others if not shared[other]]
        raise InputError(
            f"{reference} shares no statistic with {some(lacking)}; choose with --method"
            if lacking
            else f"nothing to compare {reference} with; give a second detector or run"
        )
    return [
        (
            Side(lookup, row, f"{reference} on {row}"),
            Side(lookup, row, f"{other} on {row}", shared[other]),
        )
        for row in lookup.methods
        for other in others
    ]


def _between(
    first: ResultLookup, second: ResultLookup, runs: list[str], methods: Sequence[str]
) -> tuple[list[tuple[Side, Side]], list[str]]:
    if len(methods) > 2:
        raise InputError("with two runs, give --method once, or once for each run")
    if first.is_labelled and len(set(methods)) > 1:
        raise InputError("the rows of a labelled set hold different items; give --method once")
    a, b, notes = first.contenders, second.contenders, []
    if methods:
        names = [(methods[0], methods[-1])]
    elif len(a) == len(b) == 1:
        names = [(a[0], b[0])]
    elif shared := [n for n in (a if a or b else first.methods) if n in second.methods]:
        names = [(name, name) for name in shared]
        if alone := sorted({*a, *b} - {*shared}):
            notes.append(f"Not compared, as only one run has them: {', '.join(alone)}.")
    else:
        raise InputError("the runs share no method; choose one of each with --method A --method B")
    return [(_side(first, x, runs[0]), _side(second, y, runs[1])) for x, y in names], notes


def _contrast(first: Side, second: Side, metric: str) -> Contrast:
    sides = first, second
    x, y = (side.figure(metric) for side in sides)
    for side, figure in zip(sides, (x, y), strict=True):
        if figure.value is None:
            why = f"Undefined for {side.label}: {figure.reason}."
            return Contrast(metric, x.value, y.value, n_dropped=x.n_expected, remark=why)
    if not first.lookup.has_scores(metric):
        return _whole_sets(first, second, metric)
    a, b = (side.scores(metric) for side in sides)
    own, (a, b) = a, (a.where(b.scored), b.where(a.scored))
    expected = max(x.n_expected, y.n_expected)
    if not a.n_scored:
        return Contrast(
            metric, None, None, n_dropped=expected, remark="No pair was scored by both."
        )
    before, after = a.estimate(), b.estimate()
    if before.value is None or after.value is None:
        why = f"Undefined on what both scored: {before.reason or after.reason}."
        return Contrast(metric, None, None, n_dropped=expected, remark=why)
    found = difference(before, after, a.n_groups, (a, b))
    remark = "Too few groups for a test." if found.p is None else None
    # Two detectors' scores are on different scales.
    changes = (
        [] if second.columns else _largest_changes(a, b, first.lookup.results.pairs["pair_id"])
    )
    used = max(0, x.n_scored - (own.n_scored - a.n_scored))  # a clip's first frame has no value
    return Contrast(
        metric, before.value, after.value, found, used, expected - used, remark, changes
    )


def _whole_sets(first: Side, second: Side, metric: str) -> Contrast:
    """A figure without per-pair values cannot be made again on the pairs that both scored."""
    before, after = (side.lookup.stored(side.method, metric) for side in (first, second))
    a, b = (side.lookup.statuses(side.method) for side in (first, second))
    remark = "This figure has no interval, so it is not tested."
    if ((a == "ok") != (b == "ok")).any() or ((a == "excluded") != (b == "excluded")).any():
        before = Estimate(before.value)
        remark = "Not paired: each figure is on the pairs that its own method scored."
    found = difference(before, after, first.lookup.n_groups(first.method))
    figures = [side.lookup.figure(side.method, metric) for side in (first, second)]
    used = min(figure.n_scored for figure in figures)
    counts = used, figures[0].n_expected - used
    return Contrast(
        metric, before.value, after.value, found, *counts, remark if found.p is None else None
    )


def _largest_changes(
    first: PairValues, second: PairValues, names: pd.Series[str]
) -> list[tuple[str, float, float]]:
    a, b = first.per_pair, second.per_pair
    sizes = np.nan_to_num(np.abs(b - a))
    rows = np.argsort(-sizes, kind="stable")
    if first.aggregates[0].level == "video":  # one frame of each
        rows = rows[np.sort(np.unique(first.videos[rows], return_index=True)[1])]
    rows = rows[:_CHANGES]
    return [(names.iloc[row], float(a[row]), float(b[row])) for row in rows if sizes[row]]


def _judged(first: Side, second: Side, contrast: Contrast, p: float | None) -> Contrast:
    if p is None or contrast.difference is None:
        return contrast
    column = first.lookup.columns[contrast.metric]
    # Rounding noise between devices can be consistent, and so significant.
    change = round(contrast.difference.value, column.decimals)
    contrast = replace(contrast, p=p)
    if not column.is_ranked:
        return contrast
    if p >= ALPHA or not change:
        return replace(contrast, verdict="no clear difference")
    better = (change > 0) == column.higher_is_better
    verdict, winner = ("better", second) if better else ("worse", first)
    if winner.figure(contrast.metric).defect:
        return replace(contrast, remark=f"The lead of {winner.label} comes with a defect.")
    # Figures without per-pair values are tested only if both methods scored the same pairs.
    exposed = contrast.n_dropped and first.lookup.has_scores(contrast.metric)
    if not exposed or change * _filled_change(first, second, contrast.metric) > 0:
        return replace(contrast, verdict=verdict)
    unit = "items" if first.lookup.is_labelled else "pairs"
    remark = f"The lead of {winner.label} is gone if unscored {unit} take the worst value."
    thin = winner.lookup.is_thin(winner.method, winner.own(contrast.metric))
    return replace(contrast, verdict="no verdict" if thin else verdict, remark=remark)


def _filled_change(first: Side, second: Side, metric: str) -> float:
    """The difference by which a report would rank the two."""
    scores = {side.label: side.scores(metric) for side in (first, second)}
    before, after = (
        own.estimate().value or 0 for own in filled(first.lookup.columns[metric], scores).values()
    )
    return after - before
