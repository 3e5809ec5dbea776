"""The kernel distance (Bińkowski et al. 2018) between the swaps and their targets, × 1000."""

import numpy as np

from ..core.arrays import Array
from .aggregate import Estimate
from .bootstrap import draws, interval
from .metric import Features, NetworkMetric, Score, undefined

_BLOCK_ROWS = 1024


class Kid(NetworkMetric):
    """The unbiased estimate over all pairs of rows from different groups.

    A swap resembles its own target, and the other frames of its video, for reasons that have
    nothing to do with the two distributions. Those terms are left out.
    """

    title = "KID ×1000"
    output = "features"
    higher_is_better = False
    reads_gallery = False
    decimals = 3

    def score(self, features: Features) -> Score:
        groups = features.groups[features.scored]
        if (present := len(np.unique(groups))) < 2:
            return undefined("needs scored swaps in at least two groups", len(groups))
        order = np.flatnonzero(features.scored)[np.argsort(groups, kind="stable")]
        total = int(features.groups.max()) + 1
        weights = np.column_stack([np.ones(total, np.uint8), draws(total)])
        sums, terms = _weighted_sums(
            features.swap[order],
            features.real[features.target_rows[order]],
            features.groups[order],
            weights,
        )
        with np.errstate(invalid="ignore"):
            figures = 1000 * sums / terms
        return Score(
            Estimate(float(figures[0]), interval(figures[1:], present), figures[1:]), len(groups)
        )


def _weighted_sums(
    swaps: Array, targets: Array, groups: Array, weights: Array
) -> tuple[Array, Array]:
    """For each weighting of the sorted groups, the sum of the terms and how many there are."""

    def kernel(first: Array, second: Array) -> Array:
        base = first.astype(np.float64) @ second.astype(np.float64).T.copy() / first.shape[1] + 1
        return np.asarray(base * base * base)

    sums, terms = np.zeros((2, weights.shape[1]))
    blocks = [slice(start, start + _BLOCK_ROWS) for start in range(0, len(groups), _BLOCK_ROWS)]
    for position, a in enumerate(blocks):
        for b in blocks[position:]:
            block = kernel(swaps[a], swaps[b]) - kernel(swaps[a], targets[b])
            block += kernel(targets[a], targets[b]) - kernel(targets[a], swaps[b])
            (rows, row_starts, row_sizes), (columns, column_starts, column_sizes) = (
                np.unique(groups[part], return_index=True, return_counts=True) for part in (a, b)
            )
            by_group = np.add.reduceat(np.add.reduceat(block, row_starts), column_starts, axis=1)
            apart = rows[:, None] < columns  # each unordered pair of groups once
            for total, matrix in (sums, by_group), (terms, np.outer(row_sizes, column_sizes)):
                total += ((matrix * apart).astype(float) @ weights[columns] * weights[rows]).sum(
                    axis=0
                )
    return sums, terms
