"""Whether two figures on the same groups differ by more than chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..metrics.aggregate import Estimate
from ..metrics.bootstrap import CONFIDENCE, MIN_GROUPS, interval, wilson_at_bound
from .lookup import PairValues

ALPHA = round(1 - CONFIDENCE, 6)


@dataclass(frozen=True)
class Difference:
    """The second figure less the first. Without replicates it has no interval and no p."""

    value: float
    interval: tuple[float, float] | None = None
    p: float | None = None


def difference(
    first: Estimate,
    second: Estimate,
    groups: int,
    scores: tuple[PairValues, PairValues] | None = None,
) -> Difference:
    """A t-test on the bootstrap's standard error, which unlike a count resolves small p."""
    from scipy.special import stdtr

    assert first.value is not None and second.value is not None
    value = second.value - first.value
    if first.replicates is None or second.replicates is None or groups < MIN_GROUPS:
        return Difference(value)
    replicates = second.replicates - first.replicates
    error = np.nanstd(replicates) * np.sqrt(groups / (groups - 1))
    freedom = 1 / (1 / (groups - 1) + 1 / (len(replicates) - 1))
    p = 2 * stdtr(freedom, -abs(value) / error) if error else float(value == 0)
    # If only k groups changed, chance alone sends them all one way once in 2^(k−1) times.
    changed = _changed_groups(*scores) if scores else groups
    bounds = interval(replicates, groups)
    if not error and scores and [a.statistic for a in scores[0].aggregates] == ["rate"]:
        _, width = wilson_at_bound(0, groups) or (0, 0)
        bounds = max(value - width, -100), min(value + width, 100)
    return Difference(value, bounds, min(1.0, max(float(p), 2.0 ** (1 - changed))))


def _changed_groups(first: PairValues, second: PairValues) -> int:
    moved = (np.abs(first.values - second.values) > 0) | (
        first.scored & (np.abs(first.references - second.references) > 0)
    )
    return len(np.unique(first.groups[moved.any(axis=0)]))


def holm(differences: Sequence[Difference]) -> list[float | None]:
    """Each p, corrected for the number of tests among them."""
    tested = sorted((d.p, index) for index, d in enumerate(differences) if d.p is not None)
    corrected: list[float | None] = [None] * len(differences)
    highest = 0.0
    for rank, (p, index) in enumerate(tested):
        corrected[index] = highest = max(highest, min(1.0, p * (len(tested) - rank)))
    return corrected
