"""A run's per-pair values, from which figures can be made again for any choice of pairs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..metrics.aggregate import Aggregate, Estimate
from ..metrics.overall import Overall
from ..metrics.quick import QuickAggregate
from ..metrics.roc import Classes
from .model import ColumnRecord, Results
from .pairs import group_codes, video_codes

_MANY_PAIRS, _MANY_GROUPS = 2000, 50


@dataclass(frozen=True)
class Figure:
    """A row of the summary."""

    value: float | None
    interval: tuple[float, float] | None = None
    n_scored: int = 0
    n_expected: int = 0
    reason: str | None = None
    defect: str | None = None  # with one, it is shown but wins nothing


def figures(summary: pd.DataFrame) -> dict[tuple[str, str], Figure]:
    """By method and metric."""
    return {
        (row["method"], row["metric"]): Figure(
            None if pd.isna(row["value"]) else row["value"],
            None if pd.isna(row["ci_low"]) else (row["ci_low"], row["ci_high"]),
            row["n_scored"],
            row["n_expected"],
            None if pd.isna(row["reason"]) else row["reason"],
            None if pd.isna(defect := row.get("defect")) else defect,
        )
        for row in summary.to_dict("records")
    }


def terms(name: str, column: ColumnRecord) -> dict[str, float]:
    """The measured columns that make this one, with their weights."""
    return dict(column.settings["terms"]) if column.kind == "overall" else {name: 1.0}


def detects(column: ColumnRecord) -> bool:
    """Whether the column is a statistic of a detector's scores."""
    return column.aggregate is not None and column.aggregate.has_classes


@dataclass(frozen=True)
class PairValues:
    """One method's values in one column. Arrays span the pair table, so replicates are paired."""

    weights: dict[str, float]  # of the terms: one, except in Overall
    aggregates: tuple[Aggregate, ...]
    values: Array  # terms × pairs; NaN where a pair does not count
    references: Array
    groups: Array
    videos: Array

    @property
    def scored(self) -> Array:
        return np.asarray(~np.isnan(self.values))

    @property
    def per_pair(self) -> Array:
        return np.asarray(np.array(list(self.weights.values())) @ self.values)

    @property
    def n_scored(self) -> int:
        """In the summary's unit: pairs, or a labelled set's videos at their level."""
        if self.aggregates[0].labelled and self.aggregates[0].level == "video":
            return len(np.unique(self.videos[self.scored[0]]))
        return int(self.scored.sum(axis=1).min())

    @property
    def n_groups(self) -> int:
        return min(int(np.count_nonzero(np.bincount(self.groups[row]))) for row in self.scored)

    def classes(self) -> Classes:
        """Of a detector's column."""
        return self.aggregates[0].classes(
            self.values[0], self.references[0], self.groups, self.videos
        )

    def where(self, kept: Array) -> Self:
        return replace(self, values=np.where(kept, self.values, np.nan))

    def estimate(self) -> Estimate:
        quick = len(self.groups) >= _MANY_PAIRS and self.groups.max() >= _MANY_GROUPS
        quick = quick or len(self.groups) >= 10 * _MANY_PAIRS
        aggregates = [QuickAggregate(**a.model_dump()) if quick else a for a in self.aggregates]
        rows = zip(aggregates, self.values, self.references, strict=True)
        found = [own.estimate(swaps, reals, self.groups, self.videos) for own, swaps, reals in rows]
        parts = dict(zip(self.weights, found, strict=True))
        if list(self.weights.values()) == [1]:
            return found[0]
        return Overall(kind="overall", terms=self.weights).combine(parts, self.n_groups)


class ResultLookup:
    """Looks up a run's figures and scores by method and metric. Controls come last."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.columns = results.record.columns
        self.methods = dict(sorted(results.record.methods.items(), key=lambda m: m[1].control))
        self.contenders = [name for name, method in self.methods.items() if not method.control]
        self.is_labelled = any(c.aggregate and c.aggregate.labelled for c in self.columns.values())
        self._figures = figures(results.summary)
        self._positions = {name: position for position, name in enumerate(self.methods)}

    def figure(self, method: str, metric: str) -> Figure:
        absent = Figure(None, reason="not measured in this method's run")
        return self._figures.get((method, metric), absent)

    def is_thin(self, method: str, metric: str) -> bool:
        """Whether the row, or this figure of it, is below the protocol's `min_coverage`."""
        if self.columns[metric].kind == "id_retrieval":  # where an unscored pair is a miss
            return False
        figure = self.figure(method, metric)
        share = min(self.methods[method].coverage, figure.n_scored / max(figure.n_expected, 1))
        return bool(share < self.results.record.protocol["min_coverage"])

    def has_scores(self, metric: str) -> bool:
        return all(self.columns[name].aggregate for name in terms(metric, self.columns[metric]))

    def scores(self, method: str, metric: str) -> PairValues:
        weights = terms(metric, self.columns[metric])
        aggregates = tuple(a for name in weights if (a := self.columns[name].aggregate))
        values, references = (
            np.array([table[name][self._positions[method]] for name in weights], float)
            for table in (self._samples, self._references)
        )
        return PairValues(weights, aggregates, values, references, *self._codes)

    def statuses(self, method: str) -> Array:
        return np.asarray(self._samples["status"][self._positions[method]])

    def stored(self, method: str, metric: str) -> Estimate:
        """The estimate of a column without per-pair values."""
        table = self.results.replicates
        found = table.loc[(table["method"] == method) & (table["metric"] == metric), "replicates"]
        figure = self.figure(method, metric)
        replicates = np.asarray(found.iloc[0], float) if len(found) and figure.interval else None
        return Estimate(figure.value, figure.interval, replicates, figure.reason)

    def n_groups(self, method: str) -> int:
        """What a test's freedom rests on: in a user study, the raters if they are fewer."""
        groups = len(np.unique(self._codes[0][self.statuses(method) == "ok"]))
        return int(min(groups, self.results.record.protocol.get("study", {}).get("raters", groups)))

    @cached_property
    def _codes(self) -> tuple[Array, Array]:
        return group_codes(self.results.pairs), video_codes(self.results.pairs)

    @cached_property
    def _samples(self) -> dict[str, Array]:
        return self._matrices(self.results.samples)

    @cached_property
    def _references(self) -> dict[str, Array]:
        return self._matrices(self.results.references)

    def _matrices(self, table: pd.DataFrame) -> dict[str, Array]:
        """Each column as methods × pairs."""
        keys = pd.MultiIndex.from_product([list(self.methods), self.results.pairs["pair_id"]])
        ordered = table.set_index(["method", "pair_id"]).reindex(keys)
        return {
            name: ordered[name].to_numpy().reshape(len(self.methods), -1)
            for name in ordered.columns
        }
