"""Tables, comparisons and gates of labelled runs."""

import csv
import io

import numpy as np
import pytest
from support.clips import clip_protocol, save_frames, swaying
from support.faces import folder_protocol, write_csv
from support.labelled import (
    KINDS,
    LAYOUTS,
    figures,
    protocol_of,
    reference,
    score_table,
    scores_for,
    touch,
)

import hifibench
from hifibench import InputError

SKILLS = {"good": 0.8, "poor": 0.0}


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    root = tmp_path_factory.mktemp("sets")
    truths = {kind: LAYOUTS[kind](root / kind) for kind in ("celeb-df", "uadfv")}
    paths = [(root / kind / t[0], t[1]) for kind, own in truths.items() for t in own]
    tables = {n: score_table(root / f"{n}.csv", scores_for(paths, 1, s)) for n, s in SKILLS.items()}
    return root, tables


@pytest.fixture(scope="module")
def cross(sets):
    return hifibench.run(protocol_of({"kind": "cross-dataset"}, sets[1]), data=sets[0])


def rows_of(*runs, table="cross-dataset", **options):
    text = hifibench.report(*runs, table=table, format="csv", **options)
    return list(csv.DictReader(io.StringIO(text)))


def test_cross_table(cross):
    rows = {row["Detector"]: row for row in rows_of(cross, quoted=True)}
    values = [cross.value(kind, "good_auc") for kind in ("celeb-df", "uadfv")]
    assert [float(rows["good"][k]) for k in ("celeb-df", "uadfv", "Mean")] == [
        *values,
        np.mean(values),
    ]
    assert "celeb-df: Best." in rows["good"]["Notes"]  # UADFV's seven groups allow no test
    assert not any("Best" in row["Notes"] for name, row in rows.items() if name != "good")
    assert (rows["Effort (quoted)"]["celeb-df"], rows["Effort (quoted)"]["Mean"]) == ("95.6", "")
    assert "Partial: 15 of Celeb-DF v2's 178" in rows["good"]["Notes"]


def test_cross_table_of_several_runs(sets, cross):
    root, tables = sets
    runs = [
        hifibench.run(protocol_of({"kind": kind}, tables), data=root / kind, only=only)
        for kind, only in (("celeb-df", ["good"]), ("celeb-df", ["poor"]), ("uadfv", ["good"]))
    ]
    good, poor = rows_of(*runs)
    assert good["Mean"] == rows_of(cross)[0]["Mean"] and "celeb-df: Best." in good["Notes"]
    assert (poor["uadfv"], poor["Mean"]) == ("", "")
    (alone,) = rows_of(runs[0])
    assert "Mean" not in alone and "Best" not in alone["Notes"]


def test_one_run_compares_its_detectors(cross):
    row = hifibench.compare(cross).table.iloc[0]
    assert (row["first"], row["second"], row["verdict"]) == (
        "good on celeb-df",
        "poor on celeb-df",
        "worse",
    )
    assert row["difference"] == pytest.approx(
        cross.value("celeb-df", "poor_auc") - cross.value("celeb-df", "good_auc")
    )
    with pytest.raises(InputError, match="unknown detector 'uadfv'"):
        hifibench.compare(cross, methods=["uadfv"])


def test_versions_of_a_subject_are_compared_and_gated(sets, tmp_path):
    good, poor = (
        hifibench.run(
            protocol_of(
                {"kind": "cross-dataset"}, {"d": table}, ["auc", "eer", "log_loss"], subject="d"
            ),
            data=sets[0],
        )
        for table in sets[1].values()
    )
    table = hifibench.compare(good, poor).table
    assert table["verdict"].tolist() == ["worse"] * 3 + ["no verdict"] * 3
    hifibench.write_baseline(poor, tmp_path / "poor.json")
    assert hifibench.gate(good, tmp_path / "poor.json").passed
    assert len(hifibench.gate(poor, good).failures) == 6


def own_run(root, scores_of, **dataset):
    truth = touch(root, [(f"{n}.png", n % 2 == 1) for n in range(48)])
    rows = [
        {
            "path": name,
            "label": "fake" if fake else "real",
            "tool": "xy"[n % 4 // 2] * fake,
            "light": "ab"[n // 24],
        }
        for n, (name, fake) in enumerate(truth)
    ]
    networks = {
        n: score_table(root / f"{n}.csv", s, "pair_id") for n, s in scores_of(truth).items()
    }
    dataset = {"kind": "labelled", "table": write_csv(root / "t.csv", rows), **dataset}
    return hifibench.run(protocol_of(dataset, networks, level="frame", min_coverage=0.5)), truth


def test_slices_hold_both_labels(tmp_path):
    results, truth = own_run(tmp_path, lambda truth: {"d": scores_for(truth)})
    found = {row["Slice"]: float(row["AUC (%) ↑ d"]) for row in rows_of(results, table="slices")}
    scores, parts = scores_for(truth), {"light: a": truth[:24], "light: b": truth[24:]}
    parts |= {"tool: x": truth[::2] + truth[1::4], "tool: y": truth[::2] + truth[3::4]}
    assert found == pytest.approx(
        {
            k: reference([t[1] for t in own], [scores[t[0]] for t in own])["auc"]
            for k, own in parts.items()
        }
    )


def test_leaving_out_hard_items_wins_nothing(tmp_path):
    def scores_of(truth):
        honest = scores_for(truth)
        easy = {n: honest[n] for n, fake in truth if not fake or honest[n] > 0.55}
        return {"honest": honest, "choosy": easy}

    results, _ = own_run(tmp_path, scores_of)
    assert results.value("all", "choosy_auc") > results.value("all", "honest_auc")
    honest, choosy = rows_of(results)
    assert "Best." in honest["Notes"] and "Best." not in choosy["Notes"]
    assert "Partial coverage" in choosy["Notes"]


def test_calibration_of_a_paired_run(people, tmp_path):
    names = [f"p{n:02d}_p{(n + 1) % 6:02d}" for n in range(6)]
    scores = scores_for(truth := [((m, n), m != "real") for m in ("real", "copy") for n in names])
    rows = [{"method": m, "pair_id": n, "score": score} for (m, n), score in scores.items()]
    protocol = folder_protocol(
        people,
        methods={"copy": {"kind": "copy-target"}},
        networks={"d": {"kind": "scores", "files": write_csv(tmp_path / "s.csv", rows)}},
        metrics={f"d_{kind}": {"kind": kind, "network": "d"} for kind in KINDS},
    )
    wanted = reference([fake for _, fake in truth], list(scores.values()))
    assert figures(hifibench.run(protocol), "copy") == pytest.approx(wanted)


def test_only_and_skip_choose_sets(sets):
    protocol = protocol_of({"kind": "cross-dataset"}, sets[1])
    for choice in {"only": ["uadfv", "good"]}, {"skip": ["celeb-df", "poor"]}:
        summary = hifibench.run(protocol, data=sets[0], **choice).summary
        assert summary[["method", "metric"]].to_numpy().tolist() == [["uadfv", "good_auc"]]


def test_a_whole_clips_figure_is_not_sliced_by_frames(tmp_path):
    clips = [save_frames(tmp_path / f"clip{n}", swaying(n, 4)) for n in range(2)]
    metrics = {kind: {"kind": kind} for kind in ("warping_error", "warping_ratio")}
    methods = {"copy": {"kind": "copy-target"}}
    results = hifibench.run(clip_protocol(tmp_path, clips, metrics, methods=methods))
    text = hifibench.report(results, table="slices")
    assert "face size" in text and "Warping error" in text and "Warping ratio" not in text


def test_a_set_in_two_columns_is_quoted_in_both_and_has_no_mean(sets, cross):
    root, tables = sets
    one = hifibench.run(protocol_of({"kind": "celeb-df", "frames": 2}, tables), data=root)
    rows = {row["Detector"]: row for row in rows_of(cross, one, quoted=True)}
    columns = [name for name in rows["good"] if name.startswith("celeb-df (") and name[-1] == ")"]
    assert [rows["Effort (quoted)"][name] for name in columns] == ["95.6", "95.6"]
    assert "Mean" not in rows["good"] and "count celeb-df twice" in rows["good"]["Notes"]
