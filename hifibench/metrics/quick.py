"""Exact figures with cheaper replicates, for the hundreds that a report or comparison makes."""

import numpy as np

from ..core.arrays import Array
from .aggregate import Aggregate
from .bootstrap import draws
from .roc import Classes

_CLUSTERS = 2000  # as many as there are replicates, so that neither limits the precision more
_THRESHOLDS = 250


class QuickAggregate(Aggregate):
    """Replicates stay paired, since the clusters and draws depend on the count of groups alone."""

    def _figures(self, units: Classes, total: int) -> Array:
        if total > _CLUSTERS:  # random clusters of independent groups are independent too
            clusters = np.random.RandomState(0).permutation(total) % _CLUSTERS
            units, total = Classes(*units[:2], *(clusters[own] for own in units[2:])), _CLUSTERS
        if self.statistic in ("auc", "ap"):  # DeLong's way: each score's influence, summed
            value, fake, real = (_auc if self.statistic == "auc" else _ap)(units.fake, units.real)
            by_group = np.bincount(units.fake_groups, fake, total)
            by_group += np.bincount(units.real_groups, real, total)
            return np.append(100 * value, (100 * (value + by_group @ draws(total))).clip(0, 100))
        if not self.is_roc:
            return super()._figures(units, total)
        exact = self._statistic(units, total)(np.ones((total, 1)))
        edges = np.sort(units.fake)[:: -(-len(units.fake) // _THRESHOLDS)]
        fake, real = (np.digitize(scores, edges) for scores in units[:2])
        coarse = super()._figures(Classes(fake, real, *units[2:]), total)
        return np.append(exact, (exact + coarse[1:] - coarse[0]).clip(0, 100))


def _auc(fake: Array, real: Array) -> tuple[float, Array, Array]:
    fakes, reals, steps = _tallies(fake, real)
    below, above = len(real) - reals.cumsum() + reals / 2, fakes.cumsum() - fakes / 2
    value = float(fakes @ below) / (len(fake) * len(real))
    shares = below[steps[0]] / len(real), above[steps[1]] / len(fake)
    return value, (shares[0] - value) / len(fake), (shares[1] - value) / len(real)


def _ap(fake: Array, real: Array) -> tuple[float, Array, Array]:
    fakes, reals, steps = _tallies(fake, real)
    true, false = fakes.cumsum(), reals.cumsum()
    precision = true / (true + false)
    value = float(fakes @ precision) / len(fake)
    # A score counts in the precision of every threshold at or below it.
    gain, loss = ((fakes * own / (true + false) ** 2)[::-1].cumsum()[::-1] for own in (false, true))
    return value, (precision - value + gain)[steps[0]] / len(fake), -loss[steps[1]] / len(fake)


def _tallies(fake: Array, real: Array) -> tuple[Array, Array, list[Array]]:
    """How many of each class have each score, from the highest; and which score each has."""
    levels, steps = np.unique(-np.concatenate([fake, real]), return_inverse=True)
    own = np.split(steps, [len(fake)])
    return (
        np.bincount(own[0], minlength=len(levels)),
        np.bincount(own[1], minlength=len(levels)),
        own,
    )
