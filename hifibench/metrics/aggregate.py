"""From per-pair values to one figure with its interval."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from ..core.arrays import Array
from ..core.settings import Settings
from . import calibration, roc
from .bootstrap import interval, weight_chunks, wilson_at_bound
from .roc import Classes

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

    # A rate and the statistics of the ROC curve are in %.
    statistic: Literal["mean", "rate", "auc", "ap", "eer", "tpr", "log_loss", "brier", "ece"] = (
        "mean"
    )
    level: Literal["frame", "video"] = "frame"
    false_positive_rate: float | None = None
    log_odds: bool = False  # the values are, so a video's is that of its mean probability
    pooling: Literal["mean", "max"] = "mean"
    labelled: bool = False  # real frames have values too, and each reference is 1 for a fake

    @property
    def has_classes(self) -> bool:
        """Whether it sets a detector's scores for fakes against those for real frames."""
        return self.statistic not in ("mean", "rate")

    @property
    def is_roc(self) -> bool:
        return self.has_classes and self.statistic not in calibration.STATISTICS

    @property
    def falls_as_values_rise(self) -> bool:
        return self.statistic in ("eer", *calibration.STATISTICS)

    def estimate(self, values: Array, references: Array, groups: Array, videos: Array) -> Estimate:
        """`values` are NaN where a pair was not scored; `references` are the targets' own.

        `groups` and `videos` are codes. Groups without a value are resampled all the same, which
        keeps the replicates of methods with different coverage paired.
        """
        total, scored = int(groups.max(initial=-1)) + 1, ~np.isnan(values)
        units = self.classes(values, references, groups, videos)
        if reason := self._why_undefined(units):
            return Estimate(None, reason=reason)
        with np.errstate(invalid="ignore", divide="ignore"):  # a replicate may draw no scored group
            figures = self._figures(units, total)
        value, replicates = float(figures[0]), figures[1:]
        present = int(np.count_nonzero(np.bincount(groups[scored])))
        if self.is_roc:  # the rarer class decides how much is known
            present = min(int(np.count_nonzero(np.bincount(own))) for own in units[2:])
        if (self.is_roc or self.statistic == "rate") and value in (0, 100):
            return Estimate(value, wilson_at_bound(value, present), replicates)
        if self.statistic == "ece":  # resampling only ever adds to it
            replicates = (replicates - np.nanmean(replicates) + value).clip(0)
        return Estimate(value, interval(replicates, present), replicates)

    def reversed_auc(
        self, values: Array, references: Array, groups: Array, videos: Array
    ) -> float | None:
        """The AUC of these scores, whatever the statistic, if it is far below chance."""
        count = roc.roc_counter(self.classes(values, references, groups, videos).as_one_group(), 1)
        if 100 * roc.auc(*count(np.ones((1, 1))))[0] >= _LOW_AUC:  # spares the bootstrap
            return None
        auc = self.model_copy(update={"statistic": "auc"})
        found = auc.estimate(values, references, groups, videos)
        return found.value if far_below_chance(found.value, found.interval) else None

    def classes(self, values: Array, references: Array, groups: Array, videos: Array) -> Classes:
        """Of the scored frames or videos."""
        scored = ~np.isnan(values)
        values, references, groups = values[scored], references[scored], groups[scored]
        if self.level == "video" and len(values):
            _, first, video = np.unique(videos[scored], return_index=True, return_inverse=True)
            values, groups = self.pooled(values, video), groups[first]
            references = references[first] if self.labelled else self.pooled(references, video)
        if not self.labelled:
            return Classes(values, references, groups, groups)
        fake = references == 1
        return Classes(values[fake], values[~fake], groups[fake], groups[~fake])

    def pooled(self, values: Array, video: Array) -> Array:
        """Each video's value, from those of its frames."""
        highest, fake, real = np.full((3, video.max() + 1), -np.inf)
        np.fmax.at(highest, video, values)
        if self.pooling == "max":
            return np.asarray(highest)
        if self.log_odds:  # a confident detector's probabilities round to 1, and would tie
            np.logaddexp.at(fake, video, -np.logaddexp(0, -values))
            np.logaddexp.at(real, video, -np.logaddexp(0, values))
        means = fake - real if self.log_odds else np.bincount(video, values) / np.bincount(video)
        # Rounding would order videos of one steady score by their lengths.
        return np.where(np.bincount(video, values != highest[video]), means, highest)

    def _why_undefined(self, units: Classes) -> str | None:
        if self.labelled and not (len(units.fake) and len(units.real)):
            return f"no {'real item' if len(units.fake) else 'fake'} was scored"
        if not len(units.fake):
            return "no swap was scored" + (", which leaves one class" if self.has_classes else "")
        needs_probabilities = self.statistic in calibration.STATISTICS and not self.log_odds
        if needs_probabilities and (np.abs(np.concatenate(units[:2]) - 0.5) > 0.5).any():
            return "the scores are not probabilities, since some lie outside 0 to 1"
        return None

    def _figures(self, units: Classes, total: int) -> Array:
        """The figure itself, and then its replicates."""
        statistic = self._statistic(units, total)
        return np.concatenate([statistic(weights) for weights in weight_chunks(total)])

    def _statistic(self, units: Classes, total: int) -> Callable[[Array], Array]:
        if not self.has_classes:
            values, groups = units.fake, units.fake_groups
            sums, sizes = np.bincount(groups, values, total), np.bincount(groups, minlength=total)
            return lambda weights: (sums @ weights) / (sizes @ weights)
        if not self.is_roc:
            return calibration.calibration(self.statistic, units, total, self.log_odds)
        count = roc.roc_counter(units, total)
        of_curve: dict[str, Callable[[Array, Array], Array]] = {
            "auc": roc.auc,
            "ap": roc.average_precision,
            "eer": roc.equal_error_rate,
            "tpr": partial(
                roc.true_positive_rate, false_positive_rate=self.false_positive_rate or 0
            ),
        }
        return lambda weights: 100 * of_curve[self.statistic](*count(weights))
