import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support.cli import hifibench
from support.simulated import FFPP_METRICS, correlated, simulated_run
from support.swaps import AWKWARD, score, write_swaps

from hifibench import InputError
from hifibench.render.api import report
from hifibench.results.lookup import ResultLookup
from hifibench.results.ranking import rank

POSE = {"pose": FFPP_METRICS["pose"]}
LEVELS = {"pose": 2.5, "shape": 0.5, "expression": 0.2, "smd2": 9.0}


def lookup(*runs, **options):
    text = report(*runs, format="csv", **options)
    return pd.read_csv(io.StringIO(text), index_col=0)


def ranks(run):
    notes = lookup(run)["Notes"]
    return [list(notes.index[notes.str.contains(word)]) for word in ("Best", "Not significantly")]


def ffpp(metrics=FFPP_METRICS, **changes):
    """Two methods on a small FaceForensics++, with changes to the first."""
    values = {name: np.full(140, LEVELS.get(name, 2.0)) for name in metrics}
    values |= {"id": np.full(140, 100.0), "fid": 30.0}
    methods = {"ours": values | changes, "theirs": values}
    return simulated_run(methods, metrics, 70, 2, dataset="ffpp")


def test_the_best_wins_close_rivals_are_marked_and_controls_never_win():
    random = np.random.default_rng(0)
    means = {"best": 3, "close": 3.02, "far": 4, "control": 0}
    noise = {name: correlated(random, 50, 4) for name in means}
    methods = {
        name: {"pose": mean + noise[name] - noise[name].mean(), "control": name == "control"}
        for name, mean in means.items()
    }
    run = simulated_run(methods, POSE, 50, 4)
    assert ranks(run) == [["best"], ["close"]]
    for format, shown in {
        "md": ("**3.00**", "<ins>3.02</ins>"),
        "latex": (r"\textbf{3.00}", r"\underline{3.02}"),
        "terminal": ("3.00*", "3.02~"),
    }.items():
        assert all(text in report(run, format=format) for text in shown)


@pytest.mark.parametrize("kind", ["pose_error", "smd2", "auc", "eer", "frechet"])
@pytest.mark.parametrize("dropped", [1, 4, 50])
def test_leaving_out_hard_pairs_never_wins(kind, dropped):
    values = np.linspace(1.2, 2.4, 100)
    hardest = np.arange(100) < dropped if kind == "smd2" else np.arange(100) >= 100 - dropped
    whole, picky = {"m": values}, {"m": values, "lost": hardest}
    if kind == "frechet":
        whole, picky = {"m": 9.0}, picky | {"m": 8.0}
    metrics = {"m": {"kind": kind, "network": "any"}}
    run = simulated_run({"picky": picky, "whole": whole}, metrics, 50, 2, min_coverage=0)
    assert ranks(run)[0] == ([] if kind == "frechet" else ["whole"])


def test_a_split_shows_its_own_coverage_and_thin_rows_are_never_bold():
    values, test = np.linspace(1, 2, 700), np.arange(700) % 7 == 0
    late, metrics = values > 1.7, {"m": POSE["pose"] | {"split": "test"}}
    methods = {
        "thin split": {"m": values, "lost": late & test},
        "thin row": {"m": values, "lost": late & ~test},
        "whole": {"m": values + 1},
    }
    run = simulated_run(methods, metrics, 700, 1)
    assert ranks(run)[0] == ["whole"]
    assert "70 of 100 pairs. Below min_coverage" in lookup(run)["Notes"]["thin split"]


def test_overall_fills_a_term_by_its_weight():
    values, metrics = np.linspace(1, 2, 100), {"smd2": FFPP_METRICS["smd2"]}
    metrics["smooth"] = {"kind": "overall", "terms": {"smd2": -1}}
    methods = {"picky": {"smd2": values, "lost": values > 1.97}, "whole": {"smd2": values}}
    assert rank(ResultLookup(simulated_run(methods, metrics, 50, 2)), "smooth").best == ["whole"]


def test_an_untested_lead_says_so():
    run = simulated_run({"a": {"fid": 3.0}, "b": {"fid": 3.1}}, {"fid": FFPP_METRICS["fid"]}, 50, 1)
    assert "Ranked without a test" in report(run)


def test_a_clear_lead_survives_one_missing_pair():
    lost = np.arange(100) == 0
    methods = {"weak": {"pose": np.full(100, 5.0)}, "strong": {"pose": np.ones(100), "lost": lost}}
    assert ranks(simulated_run(methods, POSE, 50, 2)) == [["strong"], []]


def test_large_runs_rank_detection_by_the_exact_figure():
    random, metrics = np.random.default_rng(0), {"auc": FFPP_METRICS["dfdc_auc"]}
    base = 2 + 0.3 * correlated(random, 200, 10)
    jitter = 0.2 * correlated(random, 200, 10)
    values = {"a": base + jitter, "b": base - jitter, "far": base + 0.3}
    run = simulated_run({name: {"auc": v} for name, v in values.items()}, metrics, 200, 10)
    real, labels = run.references["auc"][:2000], np.repeat([1, 0], 2000)
    first, second, _ = sorted(values, key=lambda n: roc_auc_score(labels, [*values[n], *real]))
    assert ranks(run) == [[first], [second]]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("hififace-1", {"ID ↑": 100, "Pose ↓": 2.5, "Shape ↓": 0.5, "MAC ↓": 102.4, "FPS ↑": 25}),
        (
            "faceinpainter-1",
            {
                "ID retrieval ↑": 100,
                "Pose ↓": 2.5,
                "Expression ↓": 0.2,
                "SMD2 ↑": 9,
                "Overall ↑": 106.3,
            },
        ),
        (
            "faceinpainter-3",
            {
                "ID retrieval ↑": 100,
                "Pose ↓": 2.5,
                "Exp ×10 ↓": 2,
                "FID ×0.1 ↓": 3,
                "SMD2 ×0.1 ↑": 0.9,
            },
        ),
    ],
)
def test_named_tables_have_the_papers_columns(name, expected):
    row = lookup(ffpp(cost={"macs": 102.4e9, "fps": 25}), table=name).loc["ours"]
    for heading, value, (wanted, figure) in zip(row.index, row, expected.items(), strict=False):
        assert heading.startswith(wanted)
        assert value == pytest.approx(figure)


def test_detector_columns_are_found_by_network_and_cover_all_pairs():
    run = ffpp(dict(reversed([m for m in FFPP_METRICS.items() if "_a" in m[0]])))
    row = lookup(run, table="hififace-2").loc["ours"]
    assert [h.split(" ↓")[0] for h in row.index[:4]] == [
        "FF++ AUC",
        "FF++ AP",
        "DFDC AUC",
        "DFDC AP",
    ]
    names = "ffpp_auc", "ffpp_ap", "dfdc_auc", "dfdc_ap"
    assert row.iloc[:4].tolist() == pytest.approx([run.value("ours", name) for name in names])


def test_a_named_table_says_what_is_not_the_papers():
    metrics = FFPP_METRICS | {
        "fid": {"kind": "frechet", "network": "dinov2"},
        "ffpp_auc": {"kind": "auc", "network": "sbi"},
    }
    del metrics["ffpp_auc_test"], metrics["ffpp_ap"]
    third, second = (report(ffpp(metrics), table=n) for n in ("faceinpainter-3", "hififace-2"))
    assert "FID" not in third
    assert "measured with dinov2, where the paper used inception" in third
    assert "here Overall is +1 × id +1 × smd2 -1 × pose -1 × expression" in third
    assert "FF++ AUC" not in second
    assert "measured with split set to test" in second
    assert "it used 10,000 pairs of ffpp, and these are 140 pairs" in second
    with pytest.raises(InputError, match="none of its columns"):
        report(ffpp(POSE), table="hififace-2")


def test_quoted_rows_are_labelled_and_never_ranked():
    table = lookup(ffpp(), table="hififace-1", quoted=True)
    assert table.loc["SimSwap (quoted)"].iloc[:5].tolist() == [92.83, 1.53, 0.54, 55.69, 31.17]
    assert list(table.index[table["Notes"].str.contains("Best")]) == ["ours", "theirs"]


@pytest.mark.parametrize(
    ("name", "signs", "rows"),
    [("faceinpainter-1", [1, -1, -1, 1], 13), ("faceinpainter-3", [1, -1, -1, -1, 1], 4)],
)
def test_quoted_rows_add_up_to_their_overall(name, signs, rows):
    table = lookup(ffpp(), table=name, quoted=True).iloc[2:, : len(signs) + 1].dropna().to_numpy()
    assert len(table) == rows
    assert table[:, :-1] @ signs == pytest.approx(table[:, -1], abs=0.0051)


@pytest.mark.parametrize(
    ("change", "mark", "column"),
    [
        ({"trained_with": ["cosface"]}, "Scored by cosface, which the method", "ID retrieval"),
        ({"codec": "png"}, "Its codec (lossless) differs", "SMD2"),
        ({"scale": 0.5}, "Its resolution (0.5× the target's) differs", "SMD2"),
        ({"own_sources": True}, "source frames of its own", ""),
        ({"trained_on_people": 7}, "Trained on 7 of the people", ""),
        ({"target_difference": 0.4}, "nearly equal their targets", ""),
        ({"roles_exchanged": True}, "look exchanged", ""),
        ({"lost": np.arange(140) < 2}, "138 of 140 pairs (2 missing)", ""),
    ],
)
def test_marks_reach_their_own_row_in_a_named_table(change, mark, column):
    notes = lookup(ffpp(**change), table="faceinpainter-1")["Notes"]
    assert column in notes["ours"].partition(mark)[0].rpartition(". ")[2]
    assert mark in notes["ours"]
    assert mark not in notes["theirs"]


def test_marks_of_columns():
    run = ffpp()
    run.record.columns["pose"].official_weights = False
    run.record.columns["dfdc_auc"].trained_on_people = 3
    notes = lookup(run)["Notes"]["ours"]
    assert "Pose (°) ↓ hopenet; Overall ↑: The weights of hopenet are not known" in notes
    assert "dfdc-b7 was trained on 3 of the people" in notes
    assert (
        ". AUC (%) ↓ ffpp-xception; AP (%) ↓ ffpp-xception: ffpp-xception was trained on" in notes
    )
    assert "FID ↓ inception: A Fréchet distance from fewer than 2,048" in notes


def test_real_outputs_get_their_marks(varied):
    notes = lookup(varied)["Notes"]
    assert list(notes.index[notes.str.contains("Near copies")]) == ["_lazy"]
    assert list(notes.index[notes.str.contains("Its codec")]) == ["_lazy"]


def test_runs_merge_by_signature(good, blurred, pairs, tmp_path):
    renamed = {"metrics.smd2": None, "metrics.sharpness": {"kind": "smd2"}}
    swaps = write_swaps(tmp_path / "swaps", pairs, blur=1)
    third = score(tmp_path / "third", {"other": swaps}, set=renamed, skip=["pose"])
    table = lookup(good, blurred, third)
    assert list(table.index) == ["ours (good)", "ours (blurred)", "other", "floor"]
    expected = [run.value("ours", "smd2") for run in (good, blurred, blurred)]
    assert table["SMD2 ↑"].iloc[:3].tolist() == pytest.approx(expected)
    assert "not measured in this method's run" in table["Notes"]["other"]
    assert "SMD2 ↑: Best" in table["Notes"]["ours (good)"]
    assert "other" in report(good, blurred, third, format="html")


def test_runs_of_other_pairs_do_not_merge_even_without_a_shared_column(tmp_path):
    first = score(tmp_path / "a", {}, only=["pose"])
    second = score(tmp_path / "b", {}, only=["smd2"], set={"dataset.count": 12})
    refusal = hifibench("report", first.folder, second.folder, status=2).err
    assert "the number of pairs: 16 against 12" in refusal
    assert report(first, second, table="faceinpainter-3").count("In the layout of") == 2


def test_slices_have_each_levels_mean_and_count():
    values = np.random.default_rng(0).random(200)
    run = simulated_run({"ours": {"pose": values}}, POSE, 100, 2)
    gender = pd.Series(["female", "male", "male", None] * 50, dtype="string")
    table = lookup(replace(run, pairs=run.pairs.assign(gender=gender)), table="slices")
    for level, rows in {
        "gender: male": gender.fillna("") == "male",
        "gender: not stated": gender.isna(),
        "target yaw: 30° and over": run.pairs["target_yaw"].abs() >= 30,
    }.items():
        assert table.loc[level, "Scored"] == f"{rows.sum()} of {rows.sum()}"
        assert table.loc[level, "Pose (°) ↓ hopenet"] == pytest.approx(values[rows].mean())


def test_detectors_and_degradations(varied):
    matrix = lookup(varied, table="detectors")
    assert matrix.loc[AWKWARD, "AUC (%) ↓ smooth"] == pytest.approx(varied.value(AWKWARD, "auc"))
    swept = lookup(varied, table="degradations").set_index(["Degradation", "Method"])
    expected = varied.sweeps.set_index(["degradation", "method", "strength"])["value"]
    assert swept.loc[("noise", AWKWARD), "Strength 5"] == pytest.approx(
        expected["noise", AWKWARD, 5]
    )


def test_the_paragraph_states_the_protocol():
    metrics = FFPP_METRICS | {"id": {"kind": "id_retrieval", "network": "arcface", "top_k": 5}}
    text = report(ffpp(metrics), table="protocol")
    for words in (
        "140 pairs from FaceForensics++ (c23",
        "5 nearest",
        "arcface",
        "Overall is ID retrieval, top 5 + SMD2 − Pose − Expression.",
        "their targets, on the test split.",
    ):
        assert words in text


def test_the_paragraph_states_the_networks_settings(tmp_path):
    run = score(tmp_path, {}, set={"networks.smd2": {"kind": "smd2", "size": 128}})
    text = report(run, table="protocol")
    assert "lower neighbours, on the aligned 128-pixel crop" in text
    assert "between the centred dlib embeddings" in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--table", "hififace1"], "did you mean 'hififace-1'"),
        (["--format", "tex"], "did you mean 'latex'"),
        (["--format", "pdf"], "needs --out"),
        (["--out", "table.docx"], "give --format"),
        (["--quoted"], "needs a paper's --table"),
        (["--table", "degradations"], "has no `sweep`"),
        (["nowhere"], "not a run folder"),
    ],
)
def test_bad_requests_are_refused(good, arguments, cause):
    assert cause in hifibench("report", good.folder, *arguments, status=2).err
