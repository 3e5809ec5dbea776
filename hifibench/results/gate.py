"""Whether a run is as good as its baseline."""

from dataclasses import dataclass

from ..core.errors import InputError
from .agreement import dataset_settings, require_agreement
from .baseline import Baseline, BaselineRow
from .labelled import unit_of
from .lookup import ResultLookup, terms
from .merging import require_same_fakes
from .model import Results

# Tolerances where the figure's distance from zero is no measure of its noise.
_ABSOLUTE = {
    "id_similarity": 0.005,
    "id_leakage": 0.005,
    "mouth_sync": 0.02,
    "background_ssim": 0.002,
    "background_psnr": 0.2,
}


@dataclass(frozen=True)
class Check:
    method: str
    metric: str | None  # None for the method's coverage, in pairs
    baseline: float | None
    value: float | None
    tolerance: float | None = None
    failure: str | None = None


@dataclass(frozen=True)
class Gate:
    lookup: ResultLookup
    checks: list[Check]
    notes: list[str]

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.failure]

    @property
    def passed(self) -> bool:
        return not self.failures


def check_against(results: Results, baseline: Baseline) -> Gate:
    """Raises InputError if their signatures differ, or the fakes of a detector under test."""
    lookup = ResultLookup(results)
    require_agreement(
        "cannot gate the run against the baseline",
        {
            n: (c.signed, baseline.signed[n])
            for n, c in lookup.columns.items()
            if n in baseline.signed
        },
        (dataset_settings(results.record), baseline.dataset),
    )
    digests = {
        name: (lookup.methods[name].digest, row.digest)
        for name, row in baseline.methods.items()
        if name in lookup.methods
    }
    notes = require_same_fakes("cannot gate the run against the baseline", results, digests)
    checks, unranked = [], [name for name, c in lookup.columns.items() if not c.is_ranked]
    notes += [f"Not ranked, so not gated: {', '.join(unranked)}."] if unranked else []
    for method, row in baseline.methods.items():
        if method not in lookup.methods:
            checks.append(Check(method, None, row.scored, None, None, "the run lacks this method"))
            continue
        scored = lookup.methods[method].statuses["ok"]
        fewer = _fewer(scored, row.scored, unit_of(lookup))
        checks.append(Check(method, None, row.scored, scored, 0, fewer))
        checks += [_check(lookup, method, m, row) for m in row.figures if m not in unranked]
    new = [name for name in lookup.methods if name not in baseline.methods]
    new += [name for name in lookup.columns if name not in baseline.signed]
    notes += [f"Not in the baseline, so not gated: {', '.join(new)}."] if new else []
    if not any(check.metric or check.failure for check in checks):
        raise InputError("the baseline has no ranked column, so it would pass any run")
    return Gate(lookup, checks, notes + results.record.notes)


def _check(lookup: ResultLookup, method: str, metric: str, row: BaselineRow) -> Check:
    held, figure = row.figures[metric], lookup.figure(method, metric)
    if metric not in lookup.columns:
        return Check(method, metric, held.value, None, None, "the run lacks this metric")
    if figure.value is None:
        return Check(method, metric, held.value, None, None, f"undefined: {figure.reason}")
    if held.value is None:
        return Check(method, metric, None, figure.value, None, "undefined in the baseline")
    if figure.defect or held.defect:
        defect = (
            f"defect: {figure.defect}"
            if figure.defect
            else f"defect in the baseline: {held.defect}"
        )
        return Check(method, metric, held.value, figure.value, None, defect.removesuffix("."))
    column, allowed = lookup.columns[metric], _tolerance(lookup, metric, row)
    loss = (held.value - figure.value) * (1 if column.higher_is_better else -1)
    failure = _fewer(figure.n_scored, held.n_scored, unit_of(lookup, metric))
    if not loss <= allowed + 1e-9:
        failure = f"worse by {loss:.{column.decimals + 1}f}, where {allowed:.3g} is allowed"
    return Check(method, metric, held.value, figure.value, allowed, failure)


def _fewer(scored: int, before: int, unit: str) -> str | None:
    return f"coverage dropped from {before:,} {unit} to {scored:,}" if scored < before else None


def _tolerance(lookup: ResultLookup, metric: str, row: BaselineRow) -> float:
    column, held = lookup.columns[metric], row.figures[metric]
    if column.tolerance is not None:
        return column.tolerance
    parts = terms(metric, column)
    if column.kind == "overall" and parts.keys() <= row.figures.keys():
        return sum(abs(weight) * _tolerance(lookup, name, row) for name, weight in parts.items())
    if column.unit == "%":  # one pair that flips passes, and two do not
        return min(max(0.5, 150 / max(held.n_scored, 1)), 5.0)
    if column.kind in _ABSOLUTE:
        return _ABSOLUTE[column.kind]
    return max(0.02 * abs(held.value or 0), 10.0 ** (1 - column.decimals))
