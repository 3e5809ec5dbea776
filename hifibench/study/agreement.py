"""How often an automatic column prefers the swap that a rater preferred."""

from itertools import permutations
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..metrics.raters import Panel, means
from .answers import Answers
from .key import Key


def agreement(key: Key, answers: Answers) -> list[dict[str, Any]]:
    """For each column and aspect, in %, over two swaps of one pair that one rater told apart.

    A tie in the column counts half, so 50 is chance. Failed swaps, which nobody saw, are left out.
    """
    columns = [column for column in key.automatic if column.merits]
    merits = np.array(
        [[(c.merits or {})[method] for method in key.options.show] for c in columns], float
    ).T  # pairs × methods × columns
    found = []
    for aspect, values in zip(key.options.ask, answers.values, strict=True):
        rows, better, worse = _preferences(np.where(answers.seen, values, np.nan))
        if not columns or not len(rows):
            continue
        pairs = answers.pairs[rows]
        agreed = 50 + 50 * np.sign(merits[pairs, better] - merits[pairs, worse])
        panel = Panel(answers.panel.raters[rows], answers.panel.groups[rows])
        found += [
            {"column": column.label, "aspect": aspect, "value": e.value, "interval": e.interval}
            for column, e in zip(columns, means(panel, agreed, percent=True), strict=True)
        ]
    return found


def _preferences(values: Array) -> Array:
    """Three arrays: the row, the method that was preferred in it, and the other."""
    found = [
        (row, first, second)
        for first, second in permutations(range(values.shape[1]), 2)
        for row in np.flatnonzero(values[:, first] > values[:, second])
    ]
    return np.array(found, int).reshape(-1, 3).T
