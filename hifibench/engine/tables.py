"""From measurements to the tables of a run folder."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..core.hashing import key_of
from ..metrics.metric import DerivedMetric, Score
from ..results.model import THUMBNAIL_COLUMNS, RunRecord
from .glances import Glances
from .measure import Measurements
from .plan import Plan
from .scoring import Cell

EXAMPLES = 4  # of each method's best, worst and failed pairs
_FIGURES = {"value": float, "ci_low": float, "ci_high": float, "n_expected": int, "n_scored": int}
_SUMMARY: dict[str, Any] = {
    "method": "string",
    "metric": "string",
    **_FIGURES,
    "signature": "string",
    "reason": "string",
}
_SWEEPS = {**_SUMMARY, "degradation": "string", "strength": int}


def make_tables(
    plan: Plan, measured: Measurements, record: RunRecord, glances: Glances
) -> dict[str, pd.DataFrame]:
    cells = {method: _summary_cells(plan, found) for method, found in measured.cells.items()}
    scene = measured.scene
    per_pair = [name for name, column in record.columns.items() if column.aggregate]
    keys = (
        pd.MultiIndex.from_product(
            [list(cells), plan.pairs["pair_id"]], names=["method", "pair_id"]
        )
        .to_frame(index=False)
        .astype("string")
    )

    def stacked(part: str) -> dict[str, Any]:
        absent = np.full(len(plan.pairs), np.nan)
        found = {
            name: [getattr(row[name].score, part) for row in cells.values()] for name in per_pair
        }
        return {
            name: np.concatenate([absent if a is None else a for a in arrays])
            for name, arrays in found.items()
        }

    inspections = measured.inspections.values()
    statuses = pd.Series([status for i in inspections for status in i.statuses], dtype="string")
    reasons = [
        own or shared
        for i in inspections
        for own, shared in zip(i.reasons, scene.exclusions, strict=True)
    ]
    differences = np.array([d for i in inspections for d in i.target_differences], float)
    samples = pd.concat([keys.assign(status=statuses), pd.DataFrame(stacked("values"))], axis=1)
    summary = [
        _row(m, name, cell, record.columns[name].signature)
        for m, row in cells.items()
        for name, cell in row.items()
    ]
    sweeps = [
        (
            *_row(method, column.name, found[column.id], key_of(column.signed)),
            step.kind,
            step.strength,
        )
        for method, found in measured.cells.items()
        for column in measured.columns
        if column.swept and (step := column.metric.degradation)
    ]
    replicates = [
        (method, name, cell.score.estimate.replicates)
        for method, row in cells.items()
        for name, cell in row.items()
        if name not in per_pair and cell.score.estimate.replicates is not None
    ]
    return {
        "pairs": plan.pairs.assign(
            target_yaw=np.array(scene.target_yaw, float),
            target_face_size=np.array(scene.target_face_size, float),
        ),
        "samples": samples,
        "summary": pd.DataFrame(summary, columns=list(_SUMMARY)).astype(_SUMMARY),
        "details": keys.assign(
            reason=pd.Series(reasons, dtype="string"), target_difference=differences
        ),
        "references": pd.concat([keys, pd.DataFrame(stacked("references"))], axis=1),
        "replicates": pd.DataFrame(replicates, columns=["method", "metric", "replicates"]),
        "sweeps": pd.DataFrame(sweeps, columns=list(_SWEEPS)).astype(_SWEEPS),
        "thumbnails": _thumbnails(plan, measured, record, samples, glances),
    }


def _summary_cells(plan: Plan, found: Mapping[tuple[str, str], Cell]) -> dict[str, Cell]:
    """One method's cells in the protocol's order, with those that derive from others."""
    cells = {}
    for name, metric in plan.protocol.metrics.items():
        if not isinstance(metric, DerivedMetric):
            cells[name] = found[name, ""]
            continue
        inputs = {term: found[term, ""] for term in metric.inputs()}
        thinnest = min(inputs.values(), key=lambda cell: cell.score.n_scored)
        estimate = metric.combine(
            {term: c.score.estimate for term, c in inputs.items()}, thinnest.n_groups
        )
        cells[name] = Cell(
            Score(estimate, thinnest.score.n_scored), thinnest.n_expected, thinnest.n_groups
        )
    return cells


def _row(method: str, metric: str, cell: Cell, signature: str) -> tuple[Any, ...]:
    estimate = cell.score.estimate
    low, high = estimate.interval or (None, None)
    return (
        method,
        metric,
        estimate.value,
        low,
        high,
        cell.n_expected,
        cell.score.n_scored,
        signature,
        estimate.reason,
    )


def _thumbnails(
    plan: Plan, measured: Measurements, record: RunRecord, samples: pd.DataFrame, glances: Glances
) -> pd.DataFrame:
    """Each method's failed pairs, and its best and worst by the first column that ranks pairs."""
    ranking = sorted(
        (name for name, column in record.columns.items() if column.aggregate),
        key=lambda name: (
            record.columns[name].kind == "id_retrieval",
            record.columns[name].kind != "id_similarity",
        ),
    )
    rows = []
    for method, inspection in measured.inspections.items() if plan.protocol.thumbnails else ():
        own = samples[samples["method"] == method].reset_index(drop=True)
        examples = {"failed": own.index[~own["status"].isin(["ok", "excluded"])]}
        if ranking:
            values = own.loc[own["status"] == "ok", ranking[0]].dropna()
            column = record.columns[ranking[0]]
            # The equal error rate falls as the swaps' scores rise.
            high_is_good = column.higher_is_better != (column.kind == "eer")
            order = values.sort_values(ascending=not high_is_good, kind="stable").index
            examples |= {
                "best": order[: (len(order) + 1) // 2],
                "worst": order[(len(order) + 1) // 2 :][::-1],
            }
        for role, indices in examples.items():
            for index in plan.pairs.loc[indices, "group"].drop_duplicates().index[:EXAMPLES]:
                keys = (
                    measured.scene.source_glances[index],
                    measured.scene.target_glances[index],
                    inspection.glances[index],
                )
                metric = None if role == "failed" else ranking[0]
                rows.append(
                    (method, own.at[index, "pair_id"], role, metric, *map(glances.thumbnail, keys))
                )
    return pd.DataFrame(rows, columns=THUMBNAIL_COLUMNS)
