"""From measurements to the tables of a run folder."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..cache.store import Cache
from ..core.hashing import key_of
from ..results.marks import source_defect
from ..results.model import RunRecord
from .examples import examples_table
from .measure import Measurements
from .plan import Plan
from .scoring import MetricResult, with_derived
from .signatures import Column

_FIGURES = {"value": float, "ci_low": float, "ci_high": float, "n_expected": int, "n_scored": int}
SUMMARY: dict[str, Any] = {
    "method": "string",
    "metric": "string",
    **_FIGURES,
    "signature": "string",
    "reason": "string",
    "defect": "string",
}
SWEEPS = {**SUMMARY, "degradation": "string", "strength": int}


def make_tables(
    plan: Plan, measured: Measurements, record: RunRecord, cache: Cache
) -> dict[str, pd.DataFrame]:
    judged = {method: _judged(plan, measured, record, method) for method in measured.results}
    results = {method: _summary_results(plan, found) for method, found in judged.items()}
    reals = measured.reals
    per_pair = [name for name, column in record.columns.items() if column.aggregate]
    keys = (
        pd.MultiIndex.from_product(
            [list(results), plan.pairs["pair_id"]], names=["method", "pair_id"]
        )
        .to_frame(index=False)
        .astype("string")
    )

    def stacked(part: str) -> dict[str, Any]:
        absent = np.full(len(plan.pairs), np.nan)
        found = {
            name: [getattr(row[name].score, part) for row in results.values()] for name in per_pair
        }
        return {
            name: np.concatenate([absent if a is None else a for a in arrays])
            for name, arrays in found.items()
        }

    summaries = measured.swaps.values()
    statuses = pd.Series([status for i in summaries for status in i.statuses], dtype="string")
    reasons = [
        own if plan.rules else own or shared
        for i in summaries
        for own, shared in zip(i.reasons, reals.exclusions, strict=True)
    ]
    differences = np.concatenate([summary.target_differences for summary in summaries])
    samples = pd.concat([keys.assign(status=statuses), pd.DataFrame(stacked("values"))], axis=1)
    summary = [
        _row(m, name, result, record.columns[name].signature)
        for m, row in results.items()
        for name, result in row.items()
    ]
    sweeps = [
        (
            *_row(method, column.name, found[column.id], key_of(column.signed)),
            step.kind,
            step.strength,
        )
        for method, found in judged.items()
        for column in measured.columns
        if column.swept and (step := column.metric.degradation)
    ]
    replicates = [
        (method, name, result.score.estimate.replicates)
        for method, row in results.items()
        for name, result in row.items()
        if name not in per_pair and result.score.estimate.replicates is not None
    ]
    return {
        "pairs": plan.pairs.assign(
            target_yaw=reals.target_yaw,
            target_face_size=reals.target_face_size,
            **reals.findings,
        ),
        "samples": samples,
        "summary": pd.DataFrame(summary, columns=list(SUMMARY)).astype(SUMMARY),
        "details": keys.assign(
            reason=pd.Series(reasons, dtype="string"), target_difference=differences
        ),
        "references": pd.concat([keys, pd.DataFrame(stacked("references"))], axis=1),
        "replicates": pd.DataFrame(replicates, columns=["method", "metric", "replicates"]),
        "sweeps": pd.DataFrame(sweeps, columns=list(SWEEPS)).astype(SWEEPS),
        "thumbnails": examples_table(plan, measured, record, samples, cache),
    }


def _judged(
    plan: Plan, measured: Measurements, record: RunRecord, method: str
) -> dict[tuple[str, str], MetricResult]:
    """One method's results, each with the defect that counts against it."""
    found, own = measured.results[method], record.methods[method]

    def curve(column: Column) -> object:
        """The statistics of one detector on the same frames share their defect."""
        metric = column.metric
        same = metric.network, metric.split, str(metric.degradation)
        return same if metric.judges_detector else column.id

    defects = {curve(c): d for c in measured.columns if (d := found[c.id].score.defect)}
    judged = {}
    for column in measured.columns:
        result, metric = found[column.id], column.metric
        # A low AUC wins the detector under test nothing.
        under_test = plan.protocol.tests_detector(metric)
        defect = source_defect(own) or (None if under_test else defects.get(curve(column)))
        if own.control or result.score.estimate.value is None:
            defect = None
        judged[column.id] = replace(result, score=replace(result.score, defect=defect))
    return judged


def _summary_results(
    plan: Plan, found: Mapping[tuple[str, str], MetricResult]
) -> dict[str, MetricResult]:
    measured = {name: found[name, ""] for name in plan.protocol.measured()}
    return with_derived(plan.protocol.metrics, measured)


def _row(method: str, metric: str, result: MetricResult, signature: str) -> tuple[Any, ...]:
    estimate = result.score.estimate
    low, high = estimate.interval or (None, None)
    return (
        method,
        metric,
        estimate.value,
        low,
        high,
        result.n_expected,
        result.score.n_scored,
        signature,
        estimate.reason,
        result.score.defect,
    )
