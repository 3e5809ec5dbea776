"""From per-pair values to one figure with its interval."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from ..core.arrays import Array
from ..core.settings import Settings
from . import roc
from .bootstrap import interval, weight_chunks, wilson_at_bound


@dataclass(frozen=True)
class Estimate:
    """A figure, or None with the reason."""

    value: float | None
    interval: tuple[float, float] | None = None
    replicates: Array | None = None
    reason: str | None = None


def codes(labels: Array) -> Array:
    """Number labels from zero in order of appearance, so that their spelling decides nothing."""
    _, first, sorted_codes = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[sorted_codes]


class Aggregate(Settings):
    """How a column's per-pair values make its figure. Run folders record it."""

    statistic: Literal["mean", "rate", "auc", "ap", "eer", "tpr"] = "mean"  # all but mean are in %
    level: Literal["frame", "video"] = "frame"
    false_positive_rate: float | None = None

    def estimate(self, values: Array, references: Array, groups: Array, videos: Array) -> Estimate:
        """`values` are NaN where a pair was not scored; `references` are the targets' own.

        `groups` and `videos` are codes. Groups without a value are resampled all the same, which
        keeps the replicates of methods with different coverage paired.
        """
        total, scored = int(groups.max(initial=-1)) + 1, ~np.isnan(values)
        if not scored.any():
            classes = "" if self.statistic in ("mean", "rate") else ", which leaves one class"
            return Estimate(None, reason="no swap was scored" + classes)
        values, references, groups = values[scored], references[scored], groups[scored]
        if self.level == "video":
            _, first, video = np.unique(videos[scored], return_index=True, return_inverse=True)
            values, references = (
                np.bincount(video, v) / np.bincount(video) for v in (values, references)
            )
            groups = groups[first]
        statistic = self._statistic(values, references, groups, total)
        with np.errstate(invalid="ignore", divide="ignore"):  # a replicate may draw no scored group
            figures = np.concatenate([statistic(weights) for weights in weight_chunks(total)])
        value, present = float(figures[0]), len(np.unique(groups))
        if self.statistic != "mean" and value in (0, 100):
            return Estimate(value, wilson_at_bound(value, present), figures[1:])
        return Estimate(value, interval(figures[1:], present), figures[1:])

    def _statistic(
        self, values: Array, references: Array, groups: Array, total: int
    ) -> Callable[[Array], Array]:
        if self.statistic in ("mean", "rate"):
            sums, sizes = np.bincount(groups, values, total), np.bincount(groups, minlength=total)
            return lambda weights: (sums @ weights) / (sizes @ weights)
        count = roc.roc_counter(values, references, groups, total)
        of_curve: dict[str, Callable[[Array, Array], Array]] = {
            "auc": roc.auc,
            "ap": roc.average_precision,
            "eer": roc.equal_error_rate,
            "tpr": partial(
                roc.true_positive_rate, false_positive_rate=self.false_positive_rate or 0
            ),
        }
        return lambda weights: 100 * of_curve[self.statistic](*count(weights))
