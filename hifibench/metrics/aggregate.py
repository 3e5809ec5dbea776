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

_LOW_AUC, _VERY_LOW_AUC = 40, 25


@dataclass(frozen=True)
class Estimate:
    """A figure, or None with the reason."""

    value: float | None
    interval: tuple[float, float] | None = None
    replicates: Array | None = None
    reason: str | None = None


def far_below_chance(auc: float | None, bounds: tuple[float, float] | None) -> bool:
    if auc is None:
        return False
    return auc < _VERY_LOW_AUC or (auc < _LOW_AUC and bounds is not None and bounds[1] < 50)


def codes(labels: Array) -> Array:
    """Number labels from zero in order of appearance, so that their spelling decides nothing."""
    _, first, sorted_codes = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[sorted_codes]


class Aggregate(Settings):
    """How a column's per-pair values make its figure. Run folders record it."""

    statistic: Literal["mean", "rate", "auc", "ap", "eer", "tpr"] = "mean"  # all but mean are in %
    level: Literal["frame", "video"] = "frame"
    false_positive_rate: float | None = None
    log_odds: bool = False  # the values are, so a video's is that of its mean probability

    @property
    def is_roc(self) -> bool:
        return self.statistic not in ("mean", "rate")

    def estimate(self, values: Array, references: Array, groups: Array, videos: Array) -> Estimate:
        """`values` are NaN where a pair was not scored; `references` are the targets' own.

        `groups` and `videos` are codes. Groups without a value are resampled all the same, which
        keeps the replicates of methods with different coverage paired.
        """
        total, scored = int(groups.max(initial=-1)) + 1, ~np.isnan(values)
        if not scored.any():
            classes = ", which leaves one class" if self.is_roc else ""
            return Estimate(None, reason="no swap was scored" + classes)
        values, references, groups = self._units(values, references, groups, videos)
        statistic = self._statistic(values, references, groups, total)
        with np.errstate(invalid="ignore", divide="ignore"):  # a replicate may draw no scored group
            figures = np.concatenate([statistic(weights) for weights in weight_chunks(total)])
        value, present = float(figures[0]), len(np.unique(groups))
        if self.statistic != "mean" and value in (0, 100):
            return Estimate(value, wilson_at_bound(value, present), figures[1:])
        return Estimate(value, interval(figures[1:], present), figures[1:])

    def reversed_auc(
        self, values: Array, references: Array, groups: Array, videos: Array
    ) -> float | None:
        """The AUC of these scores, whatever the statistic, if it is far below chance."""
        fake, real, own = self._units(values, references, groups, videos)
        count = roc.roc_counter(fake, real, np.zeros_like(own), 1)
        if 100 * roc.auc(*count(np.ones((1, 1))))[0] >= _LOW_AUC:  # spares the bootstrap
            return None
        auc = self.model_copy(update={"statistic": "auc"})
        found = auc.estimate(values, references, groups, videos)
        return found.value if far_below_chance(found.value, found.interval) else None

    def _units(
        self, values: Array, references: Array, groups: Array, videos: Array
    ) -> tuple[Array, Array, Array]:
        """The values, references and groups of the scored frames or videos."""
        scored = ~np.isnan(values)
        values, references, groups = values[scored], references[scored], groups[scored]
        if self.level == "frame":
            return values, references, groups
        _, first, video = np.unique(videos[scored], return_index=True, return_inverse=True)
        return self.pooled(values, video), self.pooled(references, video), groups[first]

    def pooled(self, values: Array, video: Array) -> Array:
        """Each video's value, from those of its frames."""
        if not self.log_odds:
            return np.asarray(np.bincount(video, values) / np.bincount(video))
        # A confident detector's probabilities round to 1 and would tie; their logarithms do not.
        fake, real = np.full((2, video.max() + 1), -np.inf)
        np.logaddexp.at(fake, video, -np.logaddexp(0, -values))
        np.logaddexp.at(real, video, -np.logaddexp(0, values))
        return np.asarray(fake - real)

    def _statistic(
        self, values: Array, references: Array, groups: Array, total: int
    ) -> Callable[[Array], Array]:
        if not self.is_roc:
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
