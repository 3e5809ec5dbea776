"""The intervals' coverage, on simulated answers whose truth is known."""

import choix
import numpy as np
import pytest

from hifibench.metrics.aggregate import Aggregate
from hifibench.metrics.raters import Panel, bradley_terry, means


def coverage(studies, raters, pairs, per_rater, seed=0):
    """Of a mean rating, a share and a Bradley–Terry score, and of the mean by raters alone.

    Three methods are equally good on average, and raters and pairs each have their favourites.
    Also returns the intervals' widths, as multiples of what the figures' true spread calls for.
    """
    random, rows = np.random.RandomState(seed), []
    who = np.repeat(np.arange(raters), per_rater)
    what = np.arange(len(who)) % pairs  # as lists deal them out
    for _ in range(studies):
        merits = random.normal(0, 0.5, (raters, 3))[who] + random.normal(0, 1, (pairs, 3))[what]
        ratings = random.normal(50 + 12 * merits[:, :1], 10).round().clip(1, 100)
        picks = random.gumbel(merits).argmax(axis=1)[:, None] == np.arange(3)
        panel = Panel(who, what)
        found = [
            (means(panel, ratings)[0], 50),
            (means(panel, 100.0 * picks[:, :1], percent=True)[0], 100 / 3),
            (bradley_terry(panel, np.ones_like(picks), picks)[0], 0),
            (Aggregate().estimate(ratings[:, 0], ratings[:, 0], who, who), 50),
        ]
        rows.append([np.subtract([e.value, *e.interval], truth) for e, truth in found])
    errors, lows, highs = np.transpose(rows, (2, 0, 1))
    widths = (highs - lows).mean(axis=0) / (2 * 1.96 * errors.std(axis=0))
    return ((lows <= 0) & (highs >= 0)).mean(axis=0), widths


def test_intervals_cover_the_truth():
    covered, widths = coverage(150, raters=20, pairs=20, per_rater=10)
    assert min(covered[:3]) >= 0.93
    assert max(widths[:3]) < 1.6  # the pigeonhole bootstrap errs on the wide side
    assert covered[3] < 0.9


def test_each_replicate_is_choixs_fit_to_its_resample():
    random = np.random.RandomState(0)
    offered = random.rand(1200, 5).argsort(axis=1) < 3
    noisy = np.where(offered, random.gumbel(np.linspace(-1, 1, 5), size=offered.shape), -np.inf)
    picked = noisy == noisy.max(axis=1, keepdims=True)
    panel = Panel(np.arange(1200) // 100, np.arange(1200) % 20)
    found, weights = bradley_terry(panel, offered, picked), panel.sums(np.eye(1200)).astype(int)
    picks = [(p.argmax(), np.flatnonzero(o & ~p)) for o, p in zip(offered, picked, strict=True)]
    for replicate in 0, 1999:
        drawn = [picks[row] for row in np.repeat(np.arange(1200), weights[1 + replicate])]
        own = [estimate.replicates[replicate] for estimate in found]
        assert own == pytest.approx(choix.ilsr_top1(5, drawn), abs=0.01)


def test_a_method_that_is_never_picked_has_no_score():
    picked = np.eye(3, dtype=bool)[[1, 1, 1, 2] * 30]
    panel = Panel(np.arange(120) // 10, np.arange(120) % 15)
    never, often, seldom = bradley_terry(panel, np.ones_like(picked), picked)
    assert never.value is None and "no finite score" in never.reason
    assert often.value - seldom.value == pytest.approx(np.log(3))
    assert means(panel, 100.0 * picked, percent=True)[0].interval[1] > 20
