"""What a metric must do, and what it is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import NonNegativeFloat

from ..core.arrays import Array
from ..core.plugins import Plugin
from ..media.degradations import Degradation
from .aggregate import Aggregate, Estimate


@dataclass(frozen=True)
class Features:
    """One network's output for one method. Pairs that are excluded for all methods are absent."""

    swap: Array  # pairs × values; NaN where the swap has no face to score
    scored: Array  # for each pair, whether it has one
    groups: Array  # for each pair, a code from zero
    videos: Array  # likewise
    real: Array  # real frames × values: each once, and with `reads_gallery` all of the protocol's
    real_identities: Array  # for each real frame, a code
    real_is_source: Array  # for each real frame, whether any pair has it as its source
    source_rows: Array  # for each pair, its row in `real`
    target_rows: Array
    identities_known: bool = True  # false where each file merely counts as its own person
    log_odds: bool = False  # the values are log-odds, which a video must not simply average
    numbers: Array | None = None  # for each pair, its target's frame number, if all are of clips

    @property
    def source(self) -> Array:
        return np.asarray(self.real[self.source_rows])

    @property
    def target(self) -> Array:
        return np.asarray(self.real[self.target_rows])


@dataclass(frozen=True)
class Score:
    estimate: Estimate
    n_scored: int
    values: Array | None = None  # for each pair; NaN where it was not scored
    references: Array | None = None  # what each pair's target would get as the swap
    defect: str | None = None  # why the figure, though right by its definition, earns nothing
    n_exempt: int = 0  # pairs whose targets give it nothing to measure, for any method


class Metric(Plugin):
    family = "metrics"

    title: ClassVar[str]
    higher_is_better: ClassVar[bool]
    is_ranked: ClassVar[bool] = True  # false for a figure that damage can improve
    unit: ClassVar[str] = ""
    decimals: ClassVar[int] = 2

    tolerance: NonNegativeFloat | None = None  # how much worse a gate allows, in the metric's unit

    def describe(self) -> dict[str, Any]:
        # A network's name decides nothing: signatures hold the network itself.
        return {k: v for k, v in super().describe().items() if k not in ("tolerance", "network")}

    def aggregate(self) -> Aggregate | None:
        """How per-pair values make the figure, if the metric has such values."""
        return None

    def label(self, network_kind: str | None) -> str:
        return self.title


class NetworkMetric(Metric):
    """A metric of one network's output."""

    output: ClassVar[str]
    needs_sources: ClassVar[bool] = False
    needs_clips: ClassVar[bool] = False
    reads_gallery: ClassVar[bool] = True  # it reads real frames besides those of its own pairs
    judges_detector: ClassVar[bool] = False  # its direction turns when the detector is the subject
    evidence: ClassVar[str | None] = None  # the output that `defect` reads, if the network has it

    network: str
    split: str | None = None  # only the pairs with this value in the table's `split` column
    degradation: Degradation | None = None  # applied to real frames and swaps alike

    def score(self, features: Features) -> Score:
        raise TypeError(f"{type(self).__name__} must define score()")

    def defect(self, evidence: Features) -> str | None:
        """A sentence on the fault in the swaps that flatters this figure, if there is one."""
        return None


class PairMetric(NetworkMetric):
    """A metric that gives each pair a value, and by default takes the mean."""

    reads_gallery = False

    def values(self, swap: Array, source: Array, target: Array) -> Array:
        """One value for each row. `source` is meaningless unless `needs_sources` is set."""
        raise TypeError(f"{type(self).__name__} must define values()")

    def aggregate(self) -> Aggregate:
        return Aggregate()

    def score(self, features: Features) -> Score:
        swap, source, target = (
            a.astype(np.float64) for a in (features.swap, features.source, features.target)
        )
        values = np.full(len(swap), np.nan)
        values[features.scored] = self.values(*(a[features.scored] for a in (swap, source, target)))
        return aggregated(self.aggregate(), features, values, self.values(target, source, target))


class DerivedMetric(Metric):
    """A metric of other columns."""

    def inputs(self) -> tuple[str, ...]:
        raise TypeError(f"{type(self).__name__} must define inputs()")

    def combine(self, estimates: Mapping[str, Estimate], groups: int) -> Estimate:
        raise TypeError(f"{type(self).__name__} must define combine()")


def aggregated(aggregate: Aggregate, features: Features, values: Array, references: Array) -> Score:
    if broken := int((~np.isfinite(values[features.scored])).sum()):
        return undefined(f"{broken} pairs have no finite value")
    aggregate = aggregate.model_copy(update={"log_odds": features.log_odds})
    scores = values, references, features.groups, features.videos
    estimate, defect = aggregate.estimate(*scores), None
    if aggregate.has_classes and estimate.value is not None:
        auc = aggregate.reversed_auc(*scores)
        defect = None if auc is None else below_chance(auc)
    return Score(estimate, int((~np.isnan(values)).sum()), values, references, defect)


def below_chance(auc: float) -> str:
    return (
        f"An AUC of {auc:.1f}, far below chance, is as detectable as one far above; "
        "are the scores reversed?"
    )


def undefined(reason: str, n_scored: int = 0) -> Score:
    return Score(Estimate(None, reason=reason), n_scored)
