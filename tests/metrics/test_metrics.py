"""Metrics against scikit-learn, SciPy, pytorch-fid and cases worked by hand."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.linalg
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from pytorch_fid import fid_score
from scipy.spatial.distance import cosine
from sklearn import metrics as reference
from sklearn.metrics.pairwise import polynomial_kernel
from sklearn.neighbors import NearestNeighbors

from hifibench.metrics import kid
from hifibench.metrics.aggregate import Aggregate
from hifibench.metrics.bootstrap import draws
from hifibench.metrics.metric import Features, Metric
from hifibench.metrics.quick import QuickAggregate

seeds = st.integers(0, 2**32 - 1)


def features(swap, source, target, groups=None, videos=None, identities=None):
    swap, source, target = (np.array(a, float).reshape(len(a), -1) for a in (swap, source, target))
    rows = np.arange(len(swap))
    return Features(
        swap=swap,
        scored=~np.isnan(swap).any(axis=1),
        groups=rows if groups is None else np.array(groups),
        videos=rows if videos is None else np.array(videos),
        real=np.concatenate([source, target]),
        real_identities=np.arange(2 * len(rows)) if identities is None else np.array(identities),
        real_is_source=np.repeat([True, False], len(rows)),
        source_rows=rows,
        target_rows=rows + len(rows),
    )


def score(kind, data, **settings):
    return Metric.named(kind, network="any", **settings).score(data)


def value(kind, data, **settings):
    return score(kind, data, **settings).estimate.value


def test_each_metric_measures_against_the_right_frame():
    data = features(swap=[[1, 0, 0]], source=[[4, 4, 0]], target=[[1, 5, 12]])
    assert value("shape_error", data) == 5
    assert value("pose_error", data) == value("expression_error", data) == 13
    assert value("expression_error", data, distance="mean_absolute") == pytest.approx(17 / 3)
    assert value("id_similarity", data) == pytest.approx(1 - cosine([1, 0, 0], [4, 4, 0]))


def test_angles_wrap_around():
    assert value("pose_error", features([[0, 0, 179]], [[0, 0, 0]], [[0, 0, -179]])) == 2


@given(seeds, st.sampled_from(["all", "sources", "others", "means"]), st.integers(1, 3))
def test_retrieval_is_scikit_learns_nearest_neighbour(seed, gallery, top_k):
    random = np.random.default_rng(seed)
    source, target = random.normal(size=(2, 24, 5))
    swap = source * random.uniform(0.1, 9, (24, 1)) + 2 * random.normal(size=(24, 5))
    owners = np.arange(48) // 3
    data = features(swap, source, target, identities=owners)
    hits = []
    for row in range(24):
        vectors, names = data.real, owners
        if gallery == "sources":
            vectors, names = source, owners[:24]
        elif gallery == "others":
            vectors, names = np.delete(vectors, row, axis=0), np.delete(owners, row)
        elif gallery == "means":
            units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
            vectors, names = units.reshape(16, 3, 5).mean(axis=1), np.arange(16)
        nearest = NearestNeighbors(n_neighbors=top_k, metric="cosine").fit(vectors)
        hits.append(owners[row] in names[nearest.kneighbors(swap[[row]])[1]])
    found = score("id_retrieval", data, gallery=gallery, top_k=top_k)
    np.testing.assert_array_equal(found.values, 100 * np.array(hits))


def test_a_failed_swap_is_a_miss_in_retrieval_and_unscored_elsewhere():
    source, target = np.eye(8).reshape(2, 4, 8)
    data = features(np.where(np.arange(4)[:, None] == 0, np.nan, source), source, target)
    retrieval, similarity = score("id_retrieval", data), score("id_similarity", data)
    assert (retrieval.estimate.value, retrieval.n_scored) == (75, 4)
    assert (similarity.estimate.value, similarity.n_scored) == (1, 3)


def test_a_recogniser_that_cannot_tell_people_apart_retrieves_nobody():
    assert value("id_retrieval", features(*np.ones((3, 5, 4)))) == 0


@given(seeds, st.integers(1, 60), st.sampled_from([0, 1, 6]))
def test_detection_metrics_are_scikit_learns_with_ties(seed, count, decimals):
    random = np.random.default_rng(seed)
    fake, real = np.round(random.normal([[0.8], [0]], size=(2, count)), decimals)
    data, labels, scores = features(fake, real, real), np.repeat([1, 0], count), np.r_[fake, real]
    false, true, _ = reference.roc_curve(labels, scores, drop_intermediate=False)
    assert value("auc", data) == pytest.approx(100 * reference.roc_auc_score(labels, scores))
    assert value("ap", data) == pytest.approx(
        100 * reference.average_precision_score(labels, scores)
    )
    # On the curve, false + true only rises, and it is 1 at the equal error rate.
    assert value("eer", data) == pytest.approx(100 * np.interp(1, false + true, false))
    assert value("tpr", data, fpr=0.1) == pytest.approx(100 * true[false <= 0.1 + 1e-12].max())


def test_a_video_of_log_odds_is_scored_by_its_mean_probability():
    fake, real = np.random.default_rng(0).normal([[1], [0]], 4, (2, 120))
    videos = np.arange(120) // 3
    data = replace(features(fake, real, real, groups=videos, videos=videos), log_odds=True)
    means = scipy.stats.logistic.cdf([fake, real]).reshape(-1, 3).mean(axis=1)
    expected = 100 * reference.roc_auc_score(np.repeat([1, 0], 40), means)
    assert value("auc", data, level="video") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("gap", "count", "is_defect"), [(-0.1, 400, False), (-0.5, 400, True), (-0.5, 6, False)]
)
def test_only_a_clearly_reversed_auc_is_a_defect(gap, count, is_defect):
    real = scipy.stats.norm.ppf((np.arange(count) + 0.5) / count)
    for kind in "auc", "tpr":
        assert bool(score(kind, features(real + gap, real, real)).defect) == is_defect


def test_a_video_is_scored_by_the_mean_of_its_frames():
    fake, real = [0.9, 0.1, 0.8, 0.6], [0.7, 0.5, 0.2, 0.2]
    data = features(fake, real, real, groups=[0, 0, 1, 1], videos=[0, 0, 1, 1])
    assert value("auc", data, level="video") == 100 * reference.roc_auc_score(
        [1, 1, 0, 0], [0.5, 0.7, 0.6, 0.2]
    )


def test_one_class_is_null_with_the_reason():
    estimate = score("auc", features([np.nan, np.nan], [0, 0], [0.2, 0.4])).estimate
    assert estimate.value is None
    assert "one class" in estimate.reason


def test_auc_replicates_resample_whole_groups():
    fake, real = np.random.default_rng(0).normal([[1], [0]], size=(2, 36)).round(1)
    groups = np.arange(36) // 3
    replicates = score("auc", features(fake, real, real, groups)).estimate.replicates
    for column in (0, 700, 1999):
        weights = np.tile(draws(12)[groups, column], 2)
        expected = reference.roc_auc_score(
            np.repeat([1, 0], 36), np.r_[fake, real], sample_weight=weights
        )
        assert replicates[column] == pytest.approx(100 * expected)


@pytest.mark.parametrize("groups", [12, 300])
def test_the_interval_is_the_t_interval_of_group_means(groups):
    random = np.random.default_rng(1)
    half = random.normal(size=(groups // 2, 1)) + 0.1 * random.normal(size=(groups // 2, 10))
    values = np.concatenate([half, -half])  # a t interval knows no skew
    data = features(*[values.ravel()] * 3, groups=np.arange(values.size) // 10)
    expected = tuple(scipy.stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval())
    assert score("smd2", data).estimate.interval == pytest.approx(
        expected, abs=0.08 * np.ptp(expected)
    )


def test_intervals_at_the_bounds_are_wilsons_and_need_ten_groups():
    source, target = np.eye(48).reshape(2, 24, 48)
    for swap, hits in (source, 12), (target, 0):
        wilson = scipy.stats.binomtest(hits, 12).proportion_ci(method="wilson")
        found = score("id_retrieval", features(swap, source, target, np.arange(24) // 2))
        assert found.estimate.interval == pytest.approx(100 * np.array(wilson))
    for kind in ("id_retrieval", "id_similarity"):
        assert (
            score(kind, features(source, source, target, np.arange(24) % 9)).estimate.interval
            is None
        )


@pytest.mark.filterwarnings("ignore:Matrix is singular")
@pytest.mark.parametrize(("rows", "columns"), [(500, 40), (41, 40), (10, 200), (2, 8)])
def test_frechet_is_pytorch_fids_without_sqrtm(monkeypatch, rows, columns):
    random = np.random.default_rng(rows)
    swap, target = np.abs(
        random.normal(size=(2, rows, columns)) @ random.normal(size=(columns, columns))
    )
    swap[:, 3] = 0  # a dead feature makes the covariance singular at any size
    sqrtm = scipy.linalg.sqrtm
    monkeypatch.setattr(
        scipy.linalg,
        "sqrtm",
        lambda matrix, disp=True: (sqrtm(matrix), 0) if not disp else sqrtm(matrix),
    )
    moments = [
        moment for a in (swap, target) for moment in (a.mean(axis=0), np.cov(a, rowvar=False))
    ]
    expected = fid_score.calculate_frechet_distance(*moments)
    monkeypatch.delattr(scipy.linalg, "sqrtm")
    found = score("frechet", features(swap, -target, target)).estimate
    assert found.value == pytest.approx(expected, rel=1e-5)
    assert found.interval is None
    assert value("frechet", features(target, swap, target)) == 0


def test_frechet_of_one_image_is_null():
    assert "two" in score("frechet", features([[1, 2]], [[0, 0]], [[3, 4]])).estimate.reason


@pytest.mark.parametrize("block", [7, 1024])
def test_kid_leaves_out_terms_within_a_group(monkeypatch, block):
    monkeypatch.setattr(kid, "_BLOCK_ROWS", block)
    random = np.random.default_rng(2)
    swap, target = random.normal([[[0.5]], [[0]]], size=(2, 40, 6))
    groups = random.permutation(np.arange(40) % 11)
    across = polynomial_kernel(swap, target)
    terms = polynomial_kernel(swap) + polynomial_kernel(target) - across - across.T
    apart = groups[:, None] != groups
    found = score("kid", features(swap, swap, target, groups)).estimate
    assert found.value == pytest.approx(1000 * terms[apart].mean())
    weights = draws(11)[groups, 5].astype(float)
    assert found.replicates[5] == pytest.approx(
        1000 * np.average(terms, weights=np.outer(weights, weights) * apart)
    )
    assert value("kid", features(target, swap, target, groups)) == 0


def test_the_probe_finds_a_trace_but_cannot_memorise_groups():
    random = np.random.default_rng(3)
    groups = np.arange(400) // 5
    target, own_look = (random.normal(size=(80, 60))[groups] for _ in range(2))
    trace = 3 * np.eye(60)[0]
    assert value("probe_auc", features(target + trace, target, target, groups)) > 90
    assert 35 < value("probe_auc", features(own_look, target, target, groups)) < 65
    assert value("probe_auc", features(target, own_look, target, groups)) == 50


@given(
    seeds,
    st.sampled_from(["id_retrieval", "id_similarity", "pose_error", "frechet", "kid", "auc", "ap"]),
)
def test_the_order_of_pairs_does_not_matter(seed, kind):
    random = np.random.default_rng(seed)
    swap, source, target = random.normal(size=(3, 20, 3))
    groups, order = np.arange(20) // 2, random.permutation(20)
    shuffled = features(swap[order], source[order], target[order], groups[order])
    assert value(kind, shuffled) == pytest.approx(
        value(kind, features(swap, source, target, groups))
    )


@pytest.mark.parametrize("statistic", ["mean", "auc", "ap", "eer", "tpr"])
@pytest.mark.parametrize("count", [100, 2500])
def test_quick_replicates_have_the_bootstraps_spread(statistic, count):
    random, groups = np.random.default_rng(0), np.arange(count).repeat(5000 // count)
    fake, real = (random.normal(size=(2, count))[:, groups] + random.normal(size=(2, 5000))).round(
        1
    )
    exact, quick = (
        kind(statistic=statistic, false_positive_rate=0.2).estimate(fake + 1, real, groups, groups)
        for kind in (Aggregate, QuickAggregate)
    )
    assert quick.value == pytest.approx(exact.value, abs=1e-9)
    width = exact.interval[1] - exact.interval[0]
    assert quick.interval == pytest.approx(exact.interval, abs=0.08 * width)
