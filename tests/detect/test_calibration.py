"""A file among a run's real items."""

import json
import re
from itertools import permutations

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest
from support.cli import hifibench as command
from support.faces import frame_of, save, write_csv, write_video
from support.graphs import export, linear

import hifibench
from hifibench.detect import detect
from hifibench.detect.calibration import Authentic
from hifibench.networks.network import Network

AUC = {"auc": {"kind": "auc", "network": "mine"}}


def couple(person, shot):
    sizes = {"size": (160, 192), "left": 20}
    return np.hstack(
        [frame_of(person, shot, **sizes), frame_of(person + 9, shot, **sizes, zoom=1.1)]
    )


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("set")
    for name, person in ("real/a", 0), ("real/b", 3), ("fake/d", 6):
        (root / name).parent.mkdir(exist_ok=True)
        write_video(root / f"{name}.mp4", [couple(person, shot) for shot in range(3)])
    write_video(root / "real/c.mp4", [frame_of(4, shot) for shot in range(3)])
    write_video(root / "real/wall.mp4", [np.zeros((64, 64, 3), np.uint8)] * 2)
    return root


def labelled(root, declared, metrics=AUC, rules=None, **keys):
    dataset = {"kind": "labelled", "root": root, "frames": 2, **(rules or {})}
    protocol = {"dataset": dataset, "networks": {"mine": declared}, "metrics": metrics, **keys}
    return hifibench.run(protocol, out=root.parent / f"run{len(list(root.parent.iterdir()))}")


@pytest.mark.parametrize(
    ("rules", "level", "keys"),
    [
        ({}, "frame", {"subject": "mine"}),
        ({"face": "largest", "pooling": "max", "faceless": "half"}, "video", {}),
    ],
)
def test_a_runs_own_videos_get_its_scores_and_their_ranks(
    root, declared, lender, rules, level, keys
):
    run = labelled(root, declared, {"auc": AUC["auc"] | {"level": level}}, rules, **keys)
    frames = run.pairs.merge(run.samples).query("status == 'ok' and label == 'real'")
    expected = expit(frames["auc"]).groupby(frames["video"]).agg(rules.get("pooling", "mean"))
    files = [root / name for name in expected.index]
    found = detect(files, "mine", protocol=lender, calibration=run.folder).rows
    np.testing.assert_allclose([own.score.value for own in found], expected, rtol=1e-6)
    assert [own.share.as_high for own in found] == expected.rank(ascending=False).tolist()
    assert {(own.share.total, own.share.unit) for own in found} == {(3, "videos")}


def test_an_image_is_set_against_frames(root, declared, lender, tmp_path):
    run, image = labelled(root, declared), save(tmp_path / "i.png", frame_of(5))
    (found,) = detect(image, "mine", protocol=lender, calibration=run).rows
    reals = run.pairs.merge(run.samples).query("label == 'real'")["auc"].dropna()
    assert (found.share.total, found.share.unit, found.share.groups) == (6, "frames", 3)
    assert found.share.as_high == (reals >= found.score.log_odds).sum()
    options = "--detector", "mine", "--protocol", lender, "--calibration", run.folder
    shown = command("detect", image, *options).out
    assert "of 6 frames" in shown and not re.search("fake|real", shown, re.IGNORECASE)


def test_a_paired_runs_real_frames_count_once(root, declared, lender, tmp_path):
    stills = [save(tmp_path / f"{n}.png", frame_of(n)) for n in range(3)]
    both = permutations(stills, 2)
    rows = [{"pair_id": f"p{n}", "source": s, "target": t} for n, (s, t) in enumerate(both)]
    protocol = {
        "dataset": {"kind": "pairs", "table": write_csv(tmp_path / "pairs.csv", rows)},
        "methods": {"same": {"kind": "copy-target"}, "other": {"kind": "copy-source"}},
        "networks": {"mine": declared},
        "metrics": AUC,
    }
    files, run = [*stills, root / "real/c.mp4"], hifibench.run(protocol)
    *images, video = detect(files, "mine", protocol=lender, calibration=run).rows
    images.sort(key=lambda own: -own.score.value)
    assert [(own.share.as_high, own.share.total) for own in images] == [(1, 3), (2, 3), (3, 3)]
    assert video.score and video.share is None and "no authentic video" in video.reason


def test_a_paired_runs_videos_follow_one_person(root, declared, lender, tmp_path):
    source, files = save(tmp_path / "s.png", frame_of(20)), sorted(root.glob("real/[ab].mp4"))
    rows = [{"pair_id": file.stem, "source": source, "target": file} for file in files]
    protocol = {
        "dataset": {"kind": "pairs", "table": write_csv(tmp_path / "pairs.csv", rows)},
        "methods": {"same": {"kind": "copy-target"}},
        "networks": {"mine": declared},
        "metrics": AUC,
    }
    run = hifibench.run(protocol)
    frames = run.pairs.merge(run.references)
    expected = expit(frames["auc"]).groupby(frames["target"]).mean()
    found = detect(files, "mine", protocol=lender, calibration=run).rows
    np.testing.assert_allclose([own.score.value for own in found], expected, rtol=1e-6)
    assert sorted((own.share.as_high, own.share.total) for own in found) == [(1, 2), (2, 2)]


@pytest.mark.parametrize("keys", [{}, {"subject": "mine"}])
def test_a_run_of_another_detector_is_refused(root, declared, lender, keys, tmp_path):
    run = labelled(root, declared, **keys)
    other = export(linear((3, 32, 32), 1), tmp_path / "mine.onnx", (1, 3, 32, 32))
    retrained = Network.model_validate(declared | {"files": other})
    for detector in "wide", retrained:
        with pytest.raises(hifibench.InputError, match="these very weights and settings"):
            detect(root, {"mine": detector}, protocol=lender, calibration=run)


def test_a_run_that_scored_otherwise_is_refused(root, declared, lender):
    degraded = {"auc": AUC["auc"] | {"degradation": {"kind": "blur", "strength": 2}}}
    with pytest.raises(hifibench.InputError, match="only under a degradation"):
        detect(root, "mine", protocol=lender, calibration=labelled(root, declared, degraded))
    run = labelled(root, declared, rules={"pooling": "max"})
    with pytest.raises(hifibench.InputError, match="leave out --frames"):
        detect(root, "mine", protocol=lender, calibration=run, frames=3)
    run.record.columns["auc"].signed["face finder"]["weights"] = ["another"]
    with pytest.raises(hifibench.InputError, match="another finder"):
        detect(root, "mine", protocol=lender, calibration=run)


@pytest.mark.parametrize("as_high", [0, 1, 7, 20])
@pytest.mark.parametrize("copies", [1, 32])
def test_the_interval_is_exact_for_groups_however_many_frames_they_have(as_high, copies):
    scores = np.repeat(np.arange(20.0), copies)
    share = Authentic("frames", scores, scores).share(20 - as_high)
    exact = binomtest(as_high, 20).proportion_ci()
    assert share.percent == pytest.approx(5 * as_high)
    assert share.interval == pytest.approx((100 * exact.low, 100 * exact.high))


def test_a_cross_dataset_run_says_that_its_sets_are_pooled(root, declared, lender, tmp_path):
    for name in "uadfv/real/0", "uadfv/fake/0", "ffiw/source/val/0", "ffiw/target/val/0":
        (path := tmp_path / "sets" / f"{name}.mp4").parent.mkdir(parents=True)
        write_video(path, [frame_of(len(name), shot) for shot in range(2)])
    protocol = {"dataset": {"kind": "cross-dataset"}, "networks": {"mine": declared}}
    for only, total in ([], 2), (["ffiw"], 1):
        run = hifibench.run(protocol | {"metrics": AUC}, data=tmp_path / "sets", only=only)
        found = detect(root / "real/c.mp4", "mine", protocol=lender, calibration=run)
        assert found.rows[0].share.total == total
        assert any("pools ffiw, uadfv" in note for note in found.notes) == (total == 2)


def test_a_labelled_runs_shortfall_is_not_of_pairs(root, declared, tmp_path):
    protocol = {"dataset": {"kind": "labelled", "frames": 2}, "networks": {"mine": declared}}
    (path := tmp_path / "p.yaml").write_text(json.dumps(protocol | {"metrics": AUC}))
    shown = command("run", path, "--data", root, "--out", tmp_path / "run", status=1)
    assert "all covers 80.0% of the frames or videos" in shown.err
