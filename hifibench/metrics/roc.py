"""Statistics of the ROC curve, for many weightings of the groups at once. Fake is positive."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array


class Classes(NamedTuple):
    """The scores of the fakes and of the real frames or videos, and the group of each."""

    fake: Array
    real: Array
    fake_groups: Array
    real_groups: Array

    def as_one_group(self) -> Classes:
        return Classes(self.fake, self.real, *(np.zeros(len(own), int) for own in self[:2]))


def roc_counter(classes: Classes, total: int) -> Callable[[Array], tuple[Array, Array]]:
    """A function from group weights to the true and false positives at each falling threshold.

    Both are thresholds × weightings and start at zero. Equal scores share a threshold.
    """
    from scipy.sparse import csr_array

    # Only the fakes' scores, and the gaps between them, are corners of the curve.
    corners = np.unique(-classes.fake)
    shape = (2 * len(corners) + 2, total)

    def tally(scores: Array, groups: Array) -> csr_array:
        steps = 1 + np.searchsorted(corners, -scores) + np.searchsorted(corners, -scores, "right")
        return csr_array((np.ones(len(scores), np.float32), (steps, groups)), shape)

    fakes, reals = (
        tally(classes.fake, classes.fake_groups),
        tally(classes.real, classes.real_groups),
    )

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
