"""Who sees what. Without a server raters cannot be counted, so each list is balanced by itself."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.random import RandomState

from .key import Options, Trial
from .questions import HIGHEST, LOWEST

_CANDIDATE_ORDERS = 30


def make_lists(
    options: Options, failed: Sequence[Collection[str]], random: RandomState
) -> list[list[Trial]]:
    """`failed` holds each pair's failed methods. The page shuffles a list for each rater."""
    methods, least = options.show, 1 if options.design == "rate" else 2

    def trial(pair: int, lineup: Sequence[str]) -> Trial:
        shown = [method for method in lineup if method not in failed[pair]]
        return Trial(pair=pair, lineup=tuple(lineup), shown=tuple(shown) * (len(shown) >= least))

    count = -(-len(failed) // options.per_rater)
    parts = [part.tolist() for part in np.array_split(random.permutation(len(failed)), count)]
    if options.design == "rate":  # a rater sees every method on the same pairs
        lists = [[trial(pair, [method]) for pair in part for method in methods] for part in parts]
    else:  # each round turns the line-ups, until a pair has had every method in every position
        orders = _orders(methods, options.choices or len(methods), random)
        first = {pair: next(orders) for part in parts for pair in part}
        lists = [
            [trial(pair, _turned(first[pair], turn)[: options.choices]) for pair in part]
            for turn in range(len(methods))
            for part in parts
        ]
    checked = [[*trials, *_checks(options, trials, random)] for trials in lists]
    return [[trials[i] for i in random.permutation(len(trials))] for trials in checked]


def _turned(order: list[str], steps: int) -> list[str]:
    return order[steps:] + order[:steps]


def _orders(methods: Sequence[str], choices: int, random: RandomState) -> Iterator[list[str]]:
    """Latin squares, row by row. Each is chosen to bring together the methods that met least."""
    met = Counter[tuple[str, str]]()

    def meetings(square: list[list[str]]) -> Counter[tuple[str, str]]:
        return Counter(two for row in square for two in combinations(sorted(row[:choices]), 2))

    while True:
        orders = [random.permutation(methods).tolist() for _ in range(_CANDIDATE_ORDERS)]
        squares = [[_turned(order, steps) for steps in range(len(order))] for order in orders]
        square = min(squares, key=lambda s: sum(n * n for n in (met + meetings(s)).values()))
        met += meetings(square)
        yield from square


def _checks(options: Options, trials: list[Trial], random: RandomState) -> Iterator[Trial]:
    """Their answers differ, so that no habit passes them all."""
    asked, start = [trial for trial in trials if trial.shown], random.randint(1000)
    for number in range(start, start + options.checks) if asked else ():
        trial = asked[random.randint(len(asked))]
        answers = (LOWEST, HIGHEST) if options.design == "rate" else range(len(trial.shown))
        yield trial.model_copy(update={"check": answers[number % len(answers)]})
