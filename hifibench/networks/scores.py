"""A detector that ran elsewhere, given as a table of its scores."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import isnan, nan

import numpy as np

from ..core.arrays import Array
from ..core.errors import InputError, some
from ..core.settings import UserPaths, typed_name
from ..core.tables import read_table
from ..weights.catalogue import pick
from .network import ALL, Network

REAL = "real"  # the method name under which the table lists the target frames


class ScoreTable(Network):
    """`files` names a table of `method`, `pair_id` and `score`, where higher is more fake."""

    outputs = {"fake": ALL}
    runtime = "cpu"

    files: UserPaths

    def check_lists(self, methods: Iterable[str]) -> None:
        listed = {method for method, _ in self.table}
        for method in sorted(set(methods) - listed):
            raise InputError(
                f"{pick(self.files)}: no score of {method}, only of {some(sorted(listed), 10)}"
            )

    @cached_property
    def table(self) -> dict[tuple[str, str], float]:
        scores = {}
        for row in read_table(pick(self.files), ["method", "pair_id"], ["score"]):
            if (key := (row["method"], row["pair_id"])) in scores:
                raise InputError(f"{row.place}: a second score for {' '.join(key)}")
            scores[key] = row.number("score") if row["score"] else nan
        return scores

    @cached_property
    def by_name(self) -> dict[str, float]:
        """For a labelled set: by an item's `path`, or by the `pair_id` of one of its frames."""
        scores: dict[str, float] = {}
        for row in read_table(pick(self.files), [], ["score"]):
            if not (name := typed_name(row["pair_id"] or row["path"]).removeprefix("./")):
                raise InputError(f"{row.place}: needs a path or a pair_id")
            score = row.number("score") if row["score"] else nan
            if not isnan(score) and scores.setdefault(name, score) != score:
                raise InputError(f"{row.place}: a second score for {name}")
        return scores

    def look_up(self, method: str, pair_ids: Sequence[str]) -> tuple[Array, Array, Array]:
        """The swaps' scores, their targets', and which pairs have both."""
        scores = self.table
        listed = np.array(
            [(method, name) in scores and (REAL, name) in scores for name in pair_ids]
        )
        swaps, targets = (
            np.array([[scores.get((who, name), 0)] for name in pair_ids]) for who in (method, REAL)
        )
        return swaps, targets, listed
