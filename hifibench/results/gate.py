"""Whether a run is as good as its baseline."""

from dataclasses import dataclass

from .agreement import dataset_settings, require_agreement
from .baseline import Baseline, Row
from .model import Results
from .scores import Sheet, terms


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
    sheet: Sheet
    checks: list[Check]
    notes: list[str]

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.failure]

    @property
    def passed(self) -> bool:
        return not self.failures


def check_against(results: Results, baseline: Baseline) -> Gate:
    """Raises InputError if their signatures differ."""
    sheet = Sheet(results)
    require_agreement(
        "cannot gate the run against the baseline",
        {
            n: (c.signed, baseline.signed[n])
            for n, c in sheet.columns.items()
            if n in baseline.signed
        },
        (dataset_settings(results.record), baseline.dataset),
    )
    checks = []
    for method, row in baseline.methods.items():
        if method not in sheet.methods:
            checks.append(Check(method, None, row.scored, None, None, "the run lacks this method"))
            continue
        scored = sheet.methods[method].statuses["ok"]
        checks.append(Check(method, None, row.scored, scored, 0, _fewer(scored, row.scored)))
        checks += [_check(sheet, method, metric, row) for metric in row.figures]
    new = [name for name in sheet.methods if name not in baseline.methods]
    new += [name for name in sheet.columns if name not in baseline.signed]
    notes = [f"Not in the baseline, so not gated: {', '.join(new)}."] if new else []
    return Gate(sheet, checks, notes + results.record.notes)


def _check(sheet: Sheet, method: str, metric: str, row: Row) -> Check:
    held, figure = row.figures[metric], sheet.figure(method, metric)
    if metric not in sheet.columns:
        return Check(method, metric, held.value, None, None, "the run lacks this metric")
    if figure.value is None:
        return Check(method, metric, held.value, None, None, f"undefined: {figure.reason}")
    if held.value is None:
        return Check(method, metric, None, figure.value, None, "undefined in the baseline")
    column, allowed = sheet.columns[metric], _tolerance(sheet, metric, row)
    loss = (held.value - figure.value) * (1 if column.higher_is_better else -1)
    failure = _fewer(figure.n_scored, held.n_scored)
    if not loss <= allowed + 1e-9:
        failure = f"worse by {loss:.{column.decimals + 1}f}, where {allowed:.3g} is allowed"
    return Check(method, metric, held.value, figure.value, allowed, failure)


def _fewer(scored: int, before: int) -> str | None:
    return f"coverage dropped from {before:,} pairs to {scored:,}" if scored < before else None


def _tolerance(sheet: Sheet, metric: str, row: Row) -> float:
    column, held = sheet.columns[metric], row.figures[metric]
    if column.tolerance is not None:
        return column.tolerance
    parts = terms(metric, column)
    if column.kind == "overall" and parts.keys() <= row.figures.keys():
        return sum(abs(weight) * _tolerance(sheet, name, row) for name, weight in parts.items())
    if column.unit == "%":  # one pair that flips passes, and two do not
        return min(max(0.5, 150 / max(held.n_scored, 1)), 5.0)
    if column.kind == "id_similarity":  # a cosine's zero is no measure of its noise
        return 0.005
    return max(0.02 * abs(held.value or 0), 10.0 ** (1 - column.decimals))
