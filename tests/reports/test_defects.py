"""A figure that is won by a fault is printed, but wins nothing."""

import json
from io import StringIO

import numpy as np
import pandas as pd
import pytest
import torch
from support.cli import hifibench as cli
from support.faces import folder_protocol, frame_of, people_folder, save
from support.graphs import export
from support.simulated import FFPP_METRICS, simulated_run
from support.swaps import PROTOCOL, score, write_swaps

import hifibench
from hifibench.media.degradations import blur, h264, jpeg
from hifibench.render.api import report

OVERALL = {"metrics.overall": {"kind": "overall", "terms": {"id": 1, "smd2": 1, "pose": -1}}}
SMD2 = {"smd2": {"kind": "smd2"}}


def defects(run):
    rows = run.summary.dropna(subset="defect")
    return set(zip(rows["method"], rows["metric"], strict=True))


def text(*arguments, status=0):
    outcome = cli(*arguments, status=status)
    return " ".join((outcome.out + outcome.err).split())


def notes(run):
    return pd.read_csv(StringIO(report(run, format="csv")), index_col=0)["Notes"].fillna("")


def verdicts(*runs, **options):
    return hifibench.compare(*runs, **options).table.set_index("metric")["verdict"]


@pytest.fixture(scope="module")
def noisy(tmp_path_factory, pairs):
    root = tmp_path_factory.mktemp("noisy")
    methods = {
        name: write_swaps(root / name, pairs, **change)
        for name, change in {"step1": {"blur": 1}, "step2": {}, "step3": {"noise": 16}}.items()
    }
    return score(root / "run", methods, set=OVERALL)


def test_added_noise_has_the_highest_smd2_but_does_not_lead(noisy):
    assert noisy.value("step3", "smd2") > noisy.value("step2", "smd2")
    assert defects(noisy) == {("step3", "smd2"), ("step3", "overall")}
    said = notes(noisy)
    assert "Added noise" in said["step3"]
    assert [
        name for name, own in said.items() if "SMD2 ↑: Best" in own.replace("; Overall ↑", "")
    ] == ["step2"]


def test_added_noise_is_never_better_or_picked(noisy):
    assert verdicts(noisy, methods=["step1", "step2"])["smd2"] == "better"
    assert verdicts(noisy, methods=["step2", "step3"])["smd2"] == "no verdict"
    assert verdicts(noisy, methods=["step3", "step2"])["smd2"] == "no verdict"
    assert "Picked: step2" in text("compare", noisy.folder, "--method", "step*", "--pick", "smd2")


def test_added_noise_fails_the_gate_and_is_no_baseline(good, pairs, tmp_path):
    run = score(tmp_path / "run", {"ours": write_swaps(tmp_path / "swaps", pairs, noise=16)})
    for gated, baseline in (run, good), (good, run):
        failed = {c.metric: c.failure for c in hifibench.gate(gated, baseline).failures}
        assert "Added noise" in failed["smd2"]
    assert "Added noise" in text("baseline", run.folder, "--out", tmp_path / "b.json", status=2)


@pytest.mark.parametrize(("spoil", "level"), [(jpeg, 20), (h264, 40), (blur, 1.5)])
def test_a_restored_face_on_a_spoilt_target_stays_ranked(tmp_path, spoil, level):
    for person in range(6):
        save(tmp_path / "data" / f"p{person}.png", spoil(frame_of(person), level))
    protocol = folder_protocol(tmp_path / "data", metrics=SMD2, methods={"floor": "copy-target"})
    for pair in hifibench.run(protocol).pairs.itertuples():
        save(tmp_path / "ours" / f"{pair.pair_id}.png", frame_of(int(pair.target_identity[1:])))
    run = hifibench.run(protocol, methods={"ours": tmp_path / "ours"})
    assert run.record.methods["ours"].statuses["ok"] == 6
    assert not defects(run)


def test_the_source_returned_unchanged_wins_nothing(pairs, tmp_path):
    methods = {
        "ours": write_swaps(tmp_path / "ours", pairs),
        "lazy": write_swaps(tmp_path / "lazy", pairs, role="source"),
    }
    run = score(tmp_path / "run", methods)
    assert run.value("lazy", "id") == 100
    assert defects(run) == {("lazy", metric) for metric in PROTOCOL["metrics"]}
    assert "returned unchanged" in notes(run)["lazy"]
    assert "Best" not in notes(run)["lazy"]
    assert verdicts(run, methods=["ours", "lazy"])["id_similarity"] == "no verdict"


def scored_elsewhere(folder, pairs, gaps, **keys):
    """Each method's swaps score so much above the real frames."""
    random = np.random.default_rng(0)
    tables = [
        pairs[["pair_id"]].assign(method=method, score=random.normal(gap, 1, len(pairs)))
        for method, gap in ({"real": 0, "floor": -5} | gaps).items()
    ]
    folder.mkdir(exist_ok=True)
    pd.concat(tables).to_csv(folder / "scores.csv", index=False)
    protocol = PROTOCOL | {
        "networks": {"mine": {"kind": "scores", "files": folder / "scores.csv"}},
        "metrics": {kind: {"kind": kind, "network": "mine"} for kind in ("auc", "ap", "eer")},
    }
    methods = {name: write_swaps(folder / name, pairs, **keys.get(name, {})) for name in gaps}
    subject = {"subject": keys.get("subject")}
    return hifibench.run(protocol | subject, methods=methods, out=folder / "run")


def test_reversed_scores_do_not_lead(pairs, tmp_path):
    run = scored_elsewhere(tmp_path, pairs, {"reversed": -3, "hidden": 0.3, "caught": 3})
    assert run.value("reversed", "auc") < 10
    assert defects(run) == {("reversed", kind) for kind in ("auc", "ap", "eer")}
    said = notes(run)
    assert "are the scores reversed?" in said["reversed"]
    assert list(said.index[said.str.contains("Best")]) == ["hidden"]


def test_a_reversed_detector_under_test_is_marked_and_simply_worse(pairs, tmp_path):
    old, new = (
        scored_elsewhere(tmp_path / str(gap), pairs, {"ours": gap}, subject="mine")
        for gap in (3, -3)
    )
    assert not defects(new)
    assert "are the scores reversed?" in notes(new)["ours"]
    assert verdicts(old, new)["auc"] == "worse"


def test_a_detector_under_test_must_see_the_same_fakes(pairs, tmp_path):
    old, new = (
        scored_elsewhere(tmp_path / str(r), pairs, {"ours": 2}, subject="mine", ours={"blur": r})
        for r in (0, 1)
    )
    cli("baseline", old.folder, "--out", file := tmp_path / "b.json")
    assert "other fakes (ours)" in text("compare", old.folder, new.folder, status=2)
    for baseline in old.folder, file:
        assert "other fakes (ours)" in text("gate", new.folder, "--baseline", baseline, status=2)
    content = json.loads(file.read_text())
    del content["methods"]["ours"]["digest"]
    file.write_text(json.dumps(content))
    assert "no digest of ours" in text("gate", new.folder, "--baseline", file)


def test_a_functions_digest_follows_its_pixels(tmp_path):
    protocol = folder_protocol(people_folder(tmp_path, 2), metrics=SMD2)
    runs = [
        hifibench.run(protocol, methods={"ours": lambda _, target, sigma=s: blur(target, sigma)})
        for s in (1, 1, 2)
    ]
    first, again, other = (run.record.methods["ours"].digest for run in runs)
    assert first == again != other


class Confident(torch.nn.Module):
    def forward(self, images):
        return 100 + 100 * (images[..., 1:] - images[..., :-1]).abs().mean(dim=(1, 2, 3))[:, None]


def test_video_auc_does_not_saturate(pairs, tmp_path):
    graph = export(Confident(), tmp_path / "d.onnx", (1, 3, 64, 64))
    declared = {"crop": "arcface", "size": 64, "normalisation": "unit", "output": "logits"}
    protocol = PROTOCOL | {
        "networks": {"d": {"kind": "onnx-detector", "files": graph, **declared}},
        "metrics": {n: {"kind": "auc", "network": "d", "level": n} for n in ("frame", "video")},
    }
    run = hifibench.run(protocol, methods={"ours": write_swaps(tmp_path / "s", pairs, noise=30)})
    assert run.value("ours", "video") == run.value("ours", "frame") > 90
    recomputed = hifibench.compare(run).table.set_index("metric")["first_value"]
    assert recomputed["video"] == run.value("ours", "video")
    assert "probabilities averaged over each video" in report(run, table="protocol")


@pytest.mark.parametrize(
    ("codecs", "marked"), [({"png": 17, "jpeg": 3}, True), ({"png": 9, "webp-lossless": 11}, False)]
)
def test_a_few_jpegs_among_pngs_are_marked(codecs, marked):
    run = simulated_run({"ours": {"smd2": np.arange(20.0), "codecs": codecs}}, SMD2, 10, 2)
    assert ("mix codecs (17 lossless, 3 jpeg)" in notes(run)["ours"]) == marked
    assert ("mix codecs" in notes(run)["ours"]) == marked


def test_the_paragraph_says_what_equalise_and_intervals_cover(tmp_path):
    run = score(tmp_path, {}, only=["smd2"], set={"equalise": 35})
    assert "Every frame, real or swapped, is encoded" in report(run, table="protocol")
    metrics = {name: FFPP_METRICS[name] for name in ("smd2", "fid")}
    run = simulated_run({"ours": {"smd2": np.arange(20.0), "fid": 3.0}}, metrics, 10, 2)
    assert "There is no interval for FID." in report(run, table="protocol")
