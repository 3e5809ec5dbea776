"""Checkpoints of one training run: their order, and the best of them without selection bias."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.errors import InputError, some, unknown
from ..core.hashing import seed_of
from ..metrics.aggregate import Estimate
from .lookup import ResultLookup
from .ranking import filled, leaders

_LAST_NUMBER = re.compile(r"(.*?)([0-9]+)([^0-9]*)")
_FEWEST = 3  # names that make a series when no pattern says so


@dataclass(frozen=True)
class Part:
    """Some of the pairs."""

    name: str
    rows: Array


@dataclass(frozen=True)
class Pick:
    """The best checkpoint on one part of the pairs, and its figures on another."""

    method: str
    metric: str
    picked_on: Part
    reported_on: Part
    picked: dict[str, Estimate]  # by method: the deciding figure on the first part
    reported: dict[str, Estimate]  # by metric: the chosen method on the second part

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            (self.method, metric, found.value, *(found.interval or (None, None)))
            for metric, found in self.reported.items()
        ]
        return pd.DataFrame(rows, columns=["method", "metric", "value", "ci_low", "ci_high"])


def find_series(methods: Iterable[str]) -> dict[str, dict[str, int]]:
    """By pattern, the methods whose names differ only in their last number."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for name in methods:
        if match := _LAST_NUMBER.fullmatch(name):
            found[f"{match[1]}*{match[3]}"][name] = int(match[2])
    return {pattern: _ordered(steps) for pattern, steps in found.items() if len(steps) >= _FEWEST}


def steps_of(methods: Iterable[str], pattern: str) -> dict[str, int]:
    """Of several numbers in the names, the step is the first that takes the most values."""
    wanted = re.compile(".*[0-9].*".join(map(re.escape, pattern.split("*", 1))))
    names = [name for name in methods if wanted.fullmatch(name)]
    if len(names) < 2:
        raise InputError(
            f"--method {pattern}: a series needs two methods with a number in place of the *; "
            f"the run has {some(methods, 10)}"
        )
    places = zip(*(map(int, re.findall("[0-9]+", name)) for name in names), strict=False)
    steps = max(places, key=lambda numbers: len(set(numbers)))
    return _ordered(dict(zip(names, steps, strict=True)))


def pick(
    lookup: ResultLookup,
    methods: Iterable[str],
    metric: str | None = None,
    pick_on: str | None = None,
    report_on: str | None = None,
) -> Pick:
    usable = [name for name in lookup.columns if lookup.has_scores(name)]
    ranked = [name for name in usable if lookup.columns[name].is_ranked]
    if not ranked:
        raise InputError("picking a checkpoint needs a ranked metric with per-pair values")
    kinds = {lookup.columns[name].kind: name for name in reversed(ranked)}
    # ID retrieval saturates early, after which it cannot tell checkpoints apart.
    metric = metric or kinds.get("overall") or kinds.get("id_similarity") or ranked[0]
    if metric not in ranked:
        raise InputError(f"--pick: {unknown('ranked metric with per-pair values', metric, ranked)}")
    first, second = _parts(lookup.results.pairs, pick_on, report_on)
    scores = {name: lookup.scores(name, metric).where(first.rows) for name in methods}
    scores = {name: own for name, own in scores.items() if own.n_scored}
    if not scores:
        raise InputError(f"--pick {metric}: no checkpoint has a value on {first.name}")
    defects = {name: lookup.figure(name, metric).defect for name in scores}
    scores = {name: own for name, own in scores.items() if not defects[name]}
    if not scores:
        example = next(iter(defects.values()))
        raise InputError(f"--pick {metric}: every checkpoint has a defect. {example}")
    picked = {name: own.estimate() for name, own in filled(lookup.columns[metric], scores).items()}
    counts = {name: own.n_scored for name, own in scores.items()}
    best = leaders(lookup.columns[metric], picked, counts)[0]
    reported = {name: lookup.scores(best, name).where(second.rows).estimate() for name in usable}
    return Pick(best, metric, first, second, picked, reported)


def _parts(pairs: pd.DataFrame, pick_on: str | None, report_on: str | None) -> tuple[Part, Part]:
    if not (pick_on or report_on):
        if "split" not in pairs or not {"val", "test"} <= set(pairs["split"].dropna()):
            return _halves(pairs)
        pick_on, report_on = "split=val", "split=test"
    first, second = (_part(pairs, choice) if choice else None for choice in (pick_on, report_on))
    if first is None:
        assert second is not None
        first = _apart(pairs, None, second)
    return first, _apart(pairs, second, first)


def _halves(pairs: pd.DataFrame) -> tuple[Part, Part]:
    groups = sorted(pairs["group"].unique(), key=seed_of)
    if len(groups) < 2:
        raise InputError("picking a checkpoint on one half of the groups needs two groups")
    half = pairs["group"].isin(groups[: len(groups) // 2]).to_numpy()
    return Part("a seeded half of the groups", half), Part("the other half", ~half)


def _part(pairs: pd.DataFrame, choice: str) -> Part:
    column, _, value = choice.partition("=") if "=" in choice else ("split", "", choice)
    if column not in pairs:
        raise InputError(f"{choice}: {unknown('column of the pair table', column, pairs.columns)}")
    values = pairs[column].astype("string")
    if value not in (present := set(values.dropna())):
        raise InputError(f"{choice}: {unknown(column, value, present)}")
    return Part(f"{column}={value}", (values == value).fillna(False).to_numpy(bool))


def _apart(pairs: pd.DataFrame, part: Part | None, other: Part) -> Part:
    """`part`, or all pairs, without the groups of `other`, whose frames would leak."""
    free = ~pairs["group"].isin(pairs["group"][other.rows]).to_numpy()
    rows = free if part is None else np.logical_and(free, part.rows)
    if not rows.any():
        whose = f"of {part.name} " if part else ""
        raise InputError(f"every pair {whose}shares its group with {other.name}")
    if part is None:
        return Part(f"the groups outside {other.name}", rows)
    whole = (rows == part.rows).all()
    return Part(part.name if whole else f"{part.name}, less the groups of {other.name}", rows)


def _ordered(steps: dict[str, int]) -> dict[str, int]:
    return dict(sorted(steps.items(), key=lambda item: item[1]))
