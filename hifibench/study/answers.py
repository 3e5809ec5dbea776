"""The answers that count, as arrays for arithmetic and as a table to share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..metrics.raters import Panel
from .key import Key
from .questions import LOWEST
from .screening import Rater


@dataclass(frozen=True)
class Answers:
    """Each row is one rater on one pair."""

    raters: Array
    pairs: Array  # positions in the key
    values: Array  # aspects × rows × methods: a rating, or 100 or 0 for a pick; NaN if not offered
    seen: Array  # rows × methods: false where the value follows from a failed swap
    panel: Panel


def collect(key: Key, raters: Sequence[Rater]) -> Answers:
    """A failed swap takes the lowest rating, or stays in its line-up and loses."""
    methods, rates = key.options.show, key.options.design == "rate"
    values: dict[tuple[int, int], Array] = {}
    seen: dict[tuple[int, int], Array] = {}
    for number, rater in enumerate(raters):
        given = iter(rater.submission.answers)
        for trial in key.lists[rater.submission.list_number]:
            answers = next(given) if trial.shown else None
            if trial.check is not None:
                continue
            cell = number, trial.pair
            row = values.setdefault(cell, np.full((len(key.options.ask), len(methods)), np.nan))
            shown = [methods.index(method) for method in trial.shown]
            seen.setdefault(cell, np.zeros(len(methods), bool))[shown] = True
            for method in trial.lineup:
                column = methods.index(method)
                if method in key.pairs[trial.pair].failures:
                    row[:, column] = LOWEST if rates else 0
                elif answers is None:  # all its rivals failed
                    row[:, column] = 100
                else:
                    row[:, column] = (
                        answers if rates else [100 * (shown[a] == column) for a in answers]
                    )
    who, pairs = np.array(list(values)).T
    groups = pd.factorize(np.array([pair.row["group"] for pair in key.pairs])[pairs], sort=True)[0]
    stacked = np.stack(list(values.values()), axis=1)
    return Answers(who, pairs, stacked, np.array(list(seen.values())), Panel(who, groups))


def answers_table(key: Key, raters: Sequence[Rater]) -> pd.DataFrame:
    """A row for each question that was put, with excluded raters' and without checks."""
    rates = key.options.design == "rate"
    return pd.DataFrame(
        {
            "rater": rater.pseudonym,
            "simulated": own.simulated,
            "exclusion": rater.exclusion,
            "viewport": "×".join(map(str, own.viewport)),
            "trial": position,
            "trial_milliseconds": own.milliseconds[index],
            "pair_id": key.pairs[trial.pair].row["pair_id"],
            "aspect": aspect,
            "shown": list(trial.shown),
            "method": trial.shown[0 if rates else answer],
            "rating": answer if rates else None,
        }
        for rater in raters
        for own, trials in [(rater.submission, key.asked(rater.submission.list_number))]
        for position, index in enumerate(own.order, 1)
        if (trial := trials[index]).check is None
        for aspect, answer in zip(key.options.ask, own.answers[index], strict=True)
    )
