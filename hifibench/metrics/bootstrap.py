"""Intervals by resampling whole groups, since the frames of a video are not independent."""

from collections.abc import Iterator
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from ..core.arrays import Array

REPLICATES = 2000
MIN_GROUPS = 10
CONFIDENCE = 0.95
_CHUNK = 250


@lru_cache(maxsize=4)
def draws(groups: int) -> Array:
    """How often each group (row) is drawn in each replicate (column).

    The seed is fixed, so that the replicates of methods scored on the same groups are paired.
    """
    random = np.random.RandomState(0)  # unlike Generator's, its stream stays across releases
    counts = np.empty((REPLICATES, groups), np.uint8)
    for row in counts:
        row[:] = np.bincount(random.randint(groups, size=groups), minlength=groups)
    return counts.T


def weight_chunks(groups: int) -> Iterator[Array]:
    """Group weights: first one column of ones for the estimate itself, then the replicates."""
    yield np.ones((groups, 1))
    for start in range(0, REPLICATES, _CHUNK):
        yield np.ascontiguousarray(draws(groups)[:, start : start + _CHUNK], np.float64)


def interval(replicates: Array, groups: int) -> tuple[float, float] | None:
    """Hesterberg's expanded percentile interval: the plain one is too narrow for few groups."""
    from scipy.special import stdtrit

    if groups < MIN_GROUPS:
        return None
    tail = NormalDist().cdf(
        np.sqrt(groups / (groups - 1)) * stdtrit(groups - 1, (1 - CONFIDENCE) / 2)
    )
    low, high = np.nanquantile(replicates, [tail, 1 - tail])
    return float(low), float(high)


def wilson_at_bound(percent: float, groups: int) -> tuple[float, float] | None:
    """The interval of 0% or 100%, where every replicate would be the same."""
    if groups < MIN_GROUPS:
        return None
    z_squared = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2
    width = 100 * z_squared / (groups + z_squared)
    return (0.0, width) if percent == 0 else (100 - width, 100.0)
