"""Statistics of the ROC curve, for many weightings of the groups at once. Fake is positive."""

from collections.abc import Callable

import numpy as np

from ..core.arrays import Array


def roc_counter(
    fake: Array, real: Array, groups: Array, total: int
) -> Callable[[Array], tuple[Array, Array]]:
    """A function from group weights to the true and false positives at each falling threshold.

    Both are thresholds × weightings and start at zero. Equal scores share a threshold.
    """
    from scipy.sparse import csr_array

    # Only the fakes' scores, and the gaps between them, are corners of the curve.
    corners = np.unique(-fake)
    shape = (2 * len(corners) + 2, total)

    def tally(scores: Array) -> csr_array:
        steps = 1 + np.searchsorted(corners, -scores) + np.searchsorted(corners, -scores, "right")
        return csr_array((np.ones(len(scores), np.float32), (steps, groups)), shape)

    fakes, reals = tally(fake), tally(real)

    def count(weights: Array) -> tuple[Array, Array]:
        return np.cumsum(fakes @ weights, axis=0), np.cumsum(reals @ weights, axis=0)

    return count


def auc(true: Array, false: Array) -> Array:
    doubled_area = np.einsum("tw,tw->w", np.diff(false, axis=0), true[1:] + true[:-1])
    return np.asarray(doubled_area / (2 * true[-1] * false[-1]))


def average_precision(true: Array, false: Array) -> Array:
    precision = true[1:] / np.maximum(true[1:] + false[1:], 1)
    return np.asarray(np.einsum("tw,tw->w", np.diff(true, axis=0), precision) / true[-1])


def equal_error_rate(true: Array, false: Array) -> Array:
    """Where the curve, drawn with straight lines, has as many misses as false alarms."""
    false_rate = false / false[-1]
    excess = false_rate - (1 - true / true[-1])
    after, column = (excess >= 0).argmax(axis=0), np.arange(true.shape[1])
    share = excess[after, column] / (excess[after, column] - excess[after - 1, column])
    return np.asarray(
        (1 - share) * false_rate[after, column] + share * false_rate[after - 1, column]
    )


def true_positive_rate(true: Array, false: Array, false_positive_rate: float) -> Array:
    """At the lowest threshold that keeps within the false-positive rate."""
    allowed = false <= false_positive_rate * false[-1] + 1e-9
    return np.asarray((true * allowed).max(axis=0) / true[-1])
