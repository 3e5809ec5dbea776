"""The intervals' coverage, on simulated answers whose truth is known."""

import choix
import numpy as np
import pytest

from hifibench.metrics.raters import Panel, bradley_terry, means


def coverage(studies, raters, pairs, per_rater, seed=0):
    """Of a mean rating, a share and a Bradley–Terry score, and of the mean with one-way draws.

    Three methods are equally good on average, and raters and pairs each have their favourites.
    """
    random, hits = np.random.RandomState(seed), []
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
            (means(Panel(who, who), ratings)[0], 50),
        ]
        hits.append([e.interval[0] <= truth <= e.interval[1] for e, truth in found])
    return np.mean(hits, axis=0)


def test_intervals_cover_the_truth():
    *both, raters_alone = coverage(150, raters=20, pairs=20, per_rater=10)
    assert all(0.92 <= share < 1 for share in both)
    assert raters_alone < 0.9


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
