"""Figures from people's answers, with intervals that resample both the people and the pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Array
from .aggregate import Estimate
from .bootstrap import REPLICATES, interval, weight_chunks, wilson_at_bound

_VIRTUAL_PICKS = 0.1  # for each method, so that a replicate which never picks it stays finite
_NEWTON_STEPS = 100


@dataclass(frozen=True)
class Panel:
    """Who gave each answer, and about which group of pairs. Both are codes from zero.

    Raters and groups are drawn independently, and an answer weighs the product of their counts
    (Owen's pigeonhole bootstrap). All figures of a panel share their draws, and so are paired.
    """

    raters: Array
    groups: Array

    def units(self, used: Array | slice = slice(None)) -> int:
        """The scarcer of raters and groups decides how much is known."""
        return min(len(np.unique(codes[used])) for codes in (self.raters, self.groups))

    def sums(self, values: Array) -> Array:
        """Of answers × columns: the plain sums in the first row, then a row for each replicate."""
        cells, cell_of = np.unique([self.raters, self.groups], axis=1, return_inverse=True)
        totals = np.zeros((cells.shape[1], values.shape[1]))
        np.add.at(totals, cell_of.ravel(), values)
        rows, start = [], 0
        for groups in weight_chunks(int(self.groups.max()) + 1):
            raters = self._rater_weights[:, start : (start := start + groups.shape[1])]
            rows.append((raters[cells[0]] * groups[cells[1]]).T @ totals)
        return np.concatenate(rows)

    @cached_property
    def _rater_weights(self) -> Array:
        count = int(self.raters.max()) + 1
        random = np.random.RandomState(1)  # another stream than the groups'
        drawn = random.multinomial(count, np.full(count, 1 / count), REPLICATES)
        return np.vstack([np.ones(count), drawn]).T


def means(panel: Panel, values: Array, percent: bool = False) -> list[Estimate]:
    """Of each column of answers × columns, which is NaN where an answer does not count."""
    counted = ~np.isnan(values)
    totals, sizes = np.hsplit(panel.sums(np.hstack([np.nan_to_num(values), counted])), 2)
    with np.errstate(invalid="ignore"):  # a replicate may draw no answer
        figures = (totals / sizes).T
    found = []
    for own, used in zip(figures, counted.T, strict=True):
        value, replicates, units = float(own[0]), own[1:], panel.units(used)
        if not units:
            found.append(Estimate(None, reason="no answer counts for it"))
        elif percent and value in (0, 100):
            # Resamples would all be alike, and give a difference an interval of no width.
            strays = np.random.RandomState(len(found)).binomial(units, 1 / (units + 2), REPLICATES)
            replicates = np.abs(value - 100 * strays / units)
            found.append(Estimate(value, wilson_at_bound(value, units), replicates))
        else:
            found.append(Estimate(value, interval(replicates, units), replicates))
    return found


def bradley_terry(panel: Panel, offered: Array, picked: Array) -> list[Estimate]:
    """Log strengths with a mean of zero. Both arrays are answers × methods, of booleans.

    A pick among k is one draw from their softmax, and not k − 1 wins. Scores are finite only
    within a set of methods that beat each other, so the largest such set is fitted.
    """
    import choix
    from scipy.sparse.csgraph import connected_components

    _, sets = connected_components(picked.T.astype(int) @ offered, connection="strong")
    fitted = np.flatnonzero(sets == np.bincount(sets).argmax())
    reason = "no finite score, as it always lost or always won against the others, or met none"
    found = [Estimate(None, reason=reason)] * len(sets)
    if len(fitted) < 2:
        return found
    offered, picked = offered[:, fitted], picked[:, fitted]
    used = picked.any(axis=1) & (offered.sum(axis=1) > 1)
    picks = [
        (int(winner.argmax()), np.flatnonzero(lineup & ~winner).tolist())
        for lineup, winner in zip(offered[used], picked[used], strict=True)
    ]
    scores = choix.ilsr_top1(len(fitted), picks, max_iter=10_000)
    lineups, lineup_of = np.unique(offered, axis=0, return_inverse=True)
    counts = np.hstack([picked, lineup_of.reshape(-1, 1) == np.arange(len(lineups))])
    wins, meetings = np.hsplit(panel.sums(counts * used[:, None])[1:], [len(fitted)])
    replicates = _refitted(scores, lineups, meetings, wins)
    for column, method in enumerate(fitted):
        own, units = replicates[:, column], panel.units(used & offered[:, column])
        found[method] = Estimate(float(scores[column]), interval(own, units), own)
    return found


def _refitted(start: Array, lineups: Array, meetings: Array, wins: Array) -> Array:
    """All replicates at once, by Newton's method. choix takes no weights, and one fit at a time."""
    size = len(start)
    lineups = np.vstack([lineups[kept := lineups.any(axis=1)], np.ones(size)])
    meetings = np.column_stack([meetings[:, kept], np.full(len(wins), size * _VIRTUAL_PICKS)])
    scores = np.tile(start, (len(wins), 1))
    for _ in range(_NEWTON_STEPS):
        chances = np.exp(scores)[:, None] * lineups
        chances /= chances.sum(axis=2, keepdims=True)
        expected = chances * meetings[..., None]
        totals = expected.sum(axis=1)
        # Adding 1 throughout pins the mean, which the likelihood leaves free.
        curvature = totals[..., None] * np.eye(size) - expected.mT @ chances + 1
        step = np.linalg.solve(curvature, (wins + _VIRTUAL_PICKS - totals)[..., None])[..., 0]
        scores += step / np.abs(step).max(axis=1, keepdims=True).clip(1)
        if np.abs(step).max() < 1e-6:
            break
    return scores
