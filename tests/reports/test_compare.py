from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.cli import hifibench
from support.simulated import FFPP_METRICS, correlated, simulated_run
from support.swaps import score

from hifibench import InputError
from hifibench.render.api import compare
from hifibench.results import comparison
from hifibench.results.series import steps_of

POSE = {"pose": FFPP_METRICS["pose"]}


def rows(*runs, **options):
    return compare(*runs, **options).table.set_index("metric")


def test_it_agrees_with_a_paired_t_test_on_group_means():
    random = np.random.default_rng(0)
    difficulty = 5 * correlated(random, 200, 10)
    a, b = (difficulty + correlated(random, 200, 10) + shift for shift in (0, 0.2))
    found = rows(simulated_run({"a": {"pose": a}, "b": {"pose": b}}, POSE, 200, 10)).loc["pose"]
    expected = stats.ttest_rel(*(v.reshape(200, 10).mean(axis=1) for v in (b, a)))
    assert found["difference"] == pytest.approx((b - a).mean())
    assert [found["ci_low"], found["ci_high"]] == pytest.approx(
        expected.confidence_interval(), abs=0.015
    )
    assert stats.norm.isf(found["p"] / 2) == pytest.approx(
        stats.norm.isf(expected.pvalue / 2), rel=0.05
    )


def test_verdicts_are_corrected_for_the_number_of_comparisons():
    noise = stats.zscore(np.random.default_rng(0).standard_normal(100))
    many = {f"m{index}": FFPP_METRICS["pose"] for index in range(10)}
    a = dict.fromkeys(many, np.zeros(100))
    methods = {"a": a, "b": dict.fromkeys(many, noise) | {"m0": noise + 0.24}}
    alone = rows(simulated_run(methods, {"m0": many["m0"]}, 100, 1)).loc["m0"]
    among = rows(simulated_run(methods, many, 100, 1)).loc["m0"]
    assert (alone["verdict"], among["verdict"]) == ("worse", "no clear difference")
    assert among["p"] == pytest.approx(10 * alone["p"])


def test_id_retrieval_keeps_failed_pairs_and_other_metrics_drop_them():
    metrics = {name: FFPP_METRICS[name] for name in ("id", "pose", "fid")}
    same = {"id": np.full(100, 100.0), "pose": np.arange(100.0), "fid": 3.0}
    found = rows(
        simulated_run({"a": same, "b": same | {"lost": same["pose"] >= 80}}, metrics, 50, 2)
    )
    columns = ["difference", "verdict", "n_used", "n_dropped"]
    assert found.loc["id", columns].tolist() == [-20, "worse", 100, 0]
    assert found.loc["pose", columns].tolist() == [0, "no clear difference", 80, 20]
    assert found.loc["fid", "verdict"] == "no verdict"
    assert "Not paired" in found.loc["fid", "remark"]


@pytest.mark.parametrize("order", [["whole", "picky"], ["picky", "whole"]])
def test_dropping_its_own_worst_pairs_wins_no_verdict(order):
    whole, picky = np.random.default_rng(0).normal(3, 0.5, (2, 400))

    def found(lead, min_coverage):
        methods = {"whole": {"pose": whole}, "picky": {"pose": picky - lead, "lost": picky > 3.4}}
        run = simulated_run(methods, POSE, 400, 1, min_coverage=min_coverage)
        return rows(run, methods=order).loc["pose"]

    wins = "better" if order[1] == "picky" else "worse"
    assert found(0, 0.95)["verdict"] == "no verdict"
    assert found(0, 0)["verdict"] == wins
    assert "The lead of picky is gone" in found(0, 0)["remark"]
    assert found(2, 0.95)[["verdict", "remark"]].tolist() == [wins, None]


def test_a_few_flipped_pairs_are_no_verdict():
    hits = np.full(200, 100.0)
    methods = {"a": {"id": hits}, "b": {"id": np.where(np.arange(200) < 5, 0, hits)}}
    found = rows(simulated_run(methods, {"id": FFPP_METRICS["id"]}, 200, 1)).loc["id"]
    assert found["p"] == pytest.approx(stats.binomtest(0, 5).pvalue)


def test_rounding_noise_is_no_verdict():
    values = np.linspace(1, 2, 50)
    run = simulated_run({"a": {"pose": values}, "b": {"pose": values + 1e-6}}, POSE, 50, 1)
    assert rows(run).loc["pose", "verdict"] == "no clear difference"


def test_too_few_groups_give_a_difference_without_a_verdict():
    run = simulated_run({"a": {"pose": np.ones(90)}, "b": {"pose": np.zeros(90)}}, POSE, 9, 10)
    assert rows(run).loc["pose", ["difference", "verdict"]].tolist() == [-1, "no verdict"]


def test_two_runs_show_the_regression_and_the_pairs_behind_it(good, blurred):
    assert rows(good, blurred).loc["smd2", "verdict"] == "worse"
    assert rows(blurred, good).loc["smd2", "verdict"] == "better"
    before, after = (
        r.samples.query("method == 'ours'").set_index("pair_id") for r in (good, blurred)
    )
    changes = hifibench("compare", good.folder, blurred.folder).out.split("changed most")[1]
    first = next(line for line in changes.splitlines() if "SMD2" in line)
    assert (before["smd2"] - after["smd2"]).abs().idxmax() in first


def test_bad_requests_are_refused(good, tmp_path):
    other = score(tmp_path / "other", {}, set={"metrics.id.gallery": "sources"})
    for arguments, cause in {
        (other.folder,): "metric.gallery: all against sources",
        ("--method", "our"): "did you mean 'ours'",
        ("--pick", "id"): "need a series",
        ("--method", "step-*"): "a series needs two methods",
        (good.folder, good.folder): "one run or two",
    }.items():
        assert cause in hifibench("compare", good.folder, *arguments, status=2).err


@pytest.fixture(scope="module")
def checkpoints():
    """Step 900 is best on the validation split, and step 1000 on all other pairs."""
    val = np.arange(140) % 7 == 1
    poses = {"step-1000": np.where(val, 3.0, 1.0), "step-900": np.where(val, 2.0, 4.0)}
    poses["step-80"] = np.full(140, 9.0)
    return simulated_run({name: {"pose": pose} for name, pose in poses.items()}, POSE, 140, 1)


def test_a_checkpoint_is_picked_on_one_split_and_reported_on_another(checkpoints):
    found = compare(checkpoints)
    assert (found.picked, found.table["value"].tolist()) == ("step-900", [4])
    assert (
        found.text.index("step-80") < found.text.index("step-900") < found.text.index("step-1000")
    )
    turned = compare(checkpoints, methods=["step-*"], pick_on="split=test", report_on="split=val")
    assert (turned.picked, turned.table["value"].tolist()) == ("step-1000", [3])
    assert "data:image/svg" in compare(checkpoints, format="html").text


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("step-1*", "step-{}"),
        ("step-*", "step-{}-seed1"),
        ("step-*", "step-{} (run 2)"),
        ("v2-*", "v2-seed7-step{}"),
    ],
)
def test_the_step_is_the_whole_number_that_varies(pattern, name):
    steps = {name.format(step): step for step in (1500, 1000, 10000)}
    assert steps_of([*steps, pattern.replace("*", "last")], pattern) == steps


def test_a_series_names_the_methods_that_it_leaves_out():
    methods = {name: {"pose": np.ones(70), "fid": 3.0} for name in ("rival", "v1", "v2", "v3")}
    assert "Not in the series: rival." in compare(simulated_run(methods, POSE, 70, 1)).text
    with pytest.raises(InputError, match="needs a ranked metric with per-pair values"):
        compare(simulated_run(methods, {"fid": FFPP_METRICS["fid"]}, 70, 1))


def test_pairs_that_pick_are_never_reported_on(checkpoints):
    with pytest.raises(InputError, match="shares its group"):
        compare(checkpoints, pick_on="split=val", report_on="split=val")
    with pytest.raises(InputError, match="did you mean 'val'"):
        compare(checkpoints, pick_on="split=valid")


def test_halves_of_the_groups_remove_the_bias_of_picking():
    random, reported, best = np.random.default_rng(0), [], []
    for _ in range(20):
        methods = {f"s{step}": {"pose": correlated(random, 20, 2)} for step in range(8)}
        run = simulated_run(methods, POSE, 20, 2)
        run.pairs.pop("split")
        reported.append(compare(run).table["value"][0])
        best.append(run.summary["value"].min())
    assert abs(np.mean(reported)) < 0.15 < -np.mean(best)


TRIALS, GROUPS = 2000, 200


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "frames"),
    [(["pose"], 10), (["id"], 10), (["dfdc_auc"], 2), (["id", "pose", "shape"], 10)],
)
def test_intervals_cover_the_truth_and_equal_methods_seldom_differ(names, frames):
    random, metrics = np.random.default_rng(0), {name: FFPP_METRICS[name] for name in names}
    shapes = {
        "pose": (lambda z: np.exp(0.5 * z), np.exp(0.125)),
        "shape": (lambda z: z, 0),
        "id": (lambda z: 100.0 * (z > -1), 100 * stats.norm.cdf(1)),
        "dfdc_auc": (lambda z: 2.1 + 0.3 * z, 100 * stats.norm.cdf(1 / np.sqrt(2))),
    }
    covered, spans_zero, called = [], [], []
    for trial in range(TRIALS):
        shared = {name: correlated(random, GROUPS, frames) for name in names}
        methods = {
            method: {
                name: shapes[name][0](0.6 * shared[name] + 0.8 * correlated(random, GROUPS, frames))
                for name in names
            }
            for method in "ab"
        }
        run = simulated_run(methods, metrics, GROUPS, frames, seed=trial + 1)
        own, found = run.summary.iloc[0], comparison.compare([run]).table
        covered.append(own["ci_low"] <= shapes[names[0]][1] <= own["ci_high"])
        spans_zero.append(found["ci_low"][0] <= 0 <= found["ci_high"][0])
        called.append((found["verdict"] != "no clear difference").any())
    print(names, np.mean(covered), np.mean(spans_zero), np.mean(called))
    assert 0.92 <= np.mean(covered) <= 0.98
    assert 0.92 <= np.mean(spans_zero) <= 0.98
    assert np.mean(called) <= 0.06


def test_stored_replicates_are_tested_only_on_the_same_pairs():
    metrics = {"kid": {"kind": "kid", "network": "inception"}}
    methods = {"a": {"kid": 5.0}, "b": {"kid": 6.0}, "c": {"kid": 6.0, "lost": np.arange(50) == 0}}
    run, random = simulated_run(methods, metrics, 50, 1), np.random.default_rng(0)
    shared = random.normal(0, 3, 2000)  # so wide that only pairing can see the difference
    replicates = [m["kid"] + shared + random.normal(0, 0.1, 2000) for m in methods.values()]
    run = replace(
        run,
        summary=run.summary.assign(ci_low=-1.0, ci_high=12.0),
        replicates=pd.DataFrame(
            {"method": list(methods), "metric": "kid", "replicates": replicates}
        ),
    )
    assert compare(run).table["verdict"].tolist() == ["worse", "no verdict"]
