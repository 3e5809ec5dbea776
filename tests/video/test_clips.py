"""Whole videos as rows of a pair table, and the columns that see time."""

import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pandas as pd
import pytest
from support.clips import LENGTH, TEMPORAL, clip_protocol, save_frames, swaying
from support.faces import frame_of, save, write_video
from support.ffmpeg import ffmpeg, needs_ffmpeg

import hifibench
from hifibench.metrics.metric import Features, Metric

PEOPLE = {"a": 0, "b": 4}
DAMAGE = {
    "strobe": lambda clip: (
        (clip + np.resize([10, -10], len(clip))[:, None, None, None]).clip(0, 255).astype(np.uint8)
    ),
    "frozen": lambda clip: clip[[0] * len(clip)],
    "lagging": lambda clip: clip[[0, *range(len(clip) - 1)]],
    "blurred": lambda clip: [cv2.GaussianBlur(frame, (0, 0), 1.5) for frame in clip],
    "shifted": lambda clip: [np.roll(f, 2 * (n % 2), axis=1) for n, f in enumerate(clip)],
}
METRICS = TEMPORAL | {
    "similarity": {"kind": "id_similarity", "network": "dlib"},
    "ratio": {"kind": "warping_ratio"},
    "tl_id": {"kind": "tl_id", "network": "dlib"},
}


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    root = tmp_path_factory.mktemp("targets")
    return [save_frames(root / name, swaying(person)) for name, person in PEOPLE.items()]


@pytest.fixture(scope="module")
def damaged(targets, tmp_path_factory):
    root = tmp_path_factory.mktemp("damaged")
    for kind, damage in DAMAGE.items():
        for name, person in PEOPLE.items():
            save_frames(root / kind / name, damage(swaying(person)))
    controls = {"target": "copy-target", "still": "copy-source", "warp": "warp"}
    protocol = clip_protocol(root, targets, METRICS, methods=controls)
    return hifibench.run(protocol, methods={k: root / k for k in DAMAGE}, out=root / "run")


def test_the_target_is_perfect_and_all_damage_is_worse(damaged):
    assert [damaged.value("target", metric) for metric in TEMPORAL] == [0, 0, 0]
    assert damaged.value("target", "ratio") == damaged.value("target", "tl_id") == 1
    for method in (*DAMAGE, "warp"):
        assert min(damaged.value(method, metric) for metric in TEMPORAL) > 1e-3, method


def test_figures_have_their_units(damaged):
    assert damaged.value("strobe", "flicker") == pytest.approx(20, rel=0.03)  # from +10 to −10
    face = damaged.pairs["target_face_size"].mean()
    assert damaged.value("shifted", "flow_error") == pytest.approx(2 * 256 / 1.5 / face, rel=0.1)


def test_frozen_and_lagging_clips_are_scored_as_they_are(damaged):
    assert set(damaged.samples["status"]) == {"ok"}
    assert not damaged.record.notes and not damaged.shortfalls()


def test_companions_that_damage_improves_are_never_ranked(damaged):
    assert damaged.value("frozen", "tl_id") > 1 > damaged.value("blurred", "ratio")
    header, _, *rows = [
        line.split("|")
        for line in hifibench.report(damaged, format="md").splitlines()
        if "|" in line
    ]
    bold = {header[n].split()[0] for row in rows for n, cell in enumerate(row) if "**" in cell}
    assert "Flicker" in bold and not bold & {"TL-ID", "Warping"}
    gate = hifibench.gate(damaged, damaged)
    assert {check.metric for check in gate.checks} == {None, *TEMPORAL, "similarity"}


def test_clips_parquet_has_each_clips_figures(damaged):
    clips = pd.read_parquet(damaged.folder / "clips.parquet")
    assert len(clips) == len(PEOPLE) * len(damaged.record.methods)
    own = clips[clips["method"] == "lagging"]
    assert own["pair_id"].tolist() == list(PEOPLE) and set(own["n_frames"]) == {LENGTH}
    for metric in METRICS:
        assert own[metric].mean() == pytest.approx(damaged.value("lagging", metric))
    pd.testing.assert_frame_equal(hifibench.load(damaged.folder).clips, clips)


def test_batches_and_workers_change_nothing(damaged, targets, tmp_path):
    protocol, folder = clip_protocol(tmp_path, targets), damaged.folder.parent / "lagging"
    again = hifibench.run(protocol, methods={"m": folder}, cache=False, batch_size=3, workers=3)
    for metric in TEMPORAL:
        assert again.value("m", metric) == pytest.approx(damaged.value("lagging", metric), 1e-4)


def test_a_function_is_called_frame_by_frame(targets, tmp_path):
    brighter = {"m": lambda source, target: cv2.add(target, (5, 5, 5))}
    results = hifibench.run(clip_protocol(tmp_path, targets), methods=brighter)
    assert results.value("m", "flicker") < 0.05  # a steady change is no flicker


def test_no_step_is_measured_across_a_missing_frame(targets, tmp_path):
    shutil.copytree(targets[0].parent, tmp_path / "ours")
    (tmp_path / "ours/a/003.png").unlink()
    results = hifibench.run(clip_protocol(tmp_path, targets), methods={"m": tmp_path / "ours"})
    unmeasured = results.samples.set_index("pair_id")[list(TEMPORAL)].isna()
    for metric in TEMPORAL:
        assert list(unmeasured.index[unmeasured[metric]]) == [
            "a_0000",
            "a_0003",
            "a_0004",
            "b_0000",
        ]
    assert results.shortfalls()


def test_a_missing_frame_does_not_hide_a_lag(damaged, targets, tmp_path):
    shutil.copytree(damaged.folder.parent / "lagging", tmp_path / "ours")
    (tmp_path / "ours/a/003.png").unlink()
    results = hifibench.run(clip_protocol(tmp_path, targets), methods={"m": tmp_path / "ours"})
    assert results.value("m", "flicker") > 0.8 * damaged.value("lagging", "flicker")
    assert not results.record.notes


def test_a_face_that_is_wiped_out_still_flickers(targets, tmp_path):
    for name, person in PEOPLE.items():
        clip = swaying(person)
        clip[1::2, 20:140, 55:170] = 128
        save_frames(tmp_path / "ours" / name, clip)
    results = hifibench.run(clip_protocol(tmp_path, targets), methods={"m": tmp_path / "ours"})
    assert results.record.methods["m"].statuses["no_face"] == LENGTH
    assert results.value("m", "flicker") > 15 and results.value("m", "id_drift") is None


@needs_ffmpeg
def test_videos_and_ffmpegs_frames_which_count_from_one_agree(tmp_path):
    target = write_video(tmp_path / "a.mp4", swaying(0))
    video = write_video(tmp_path / "video/a.mp4", DAMAGE["lagging"](swaying(0)))
    (tmp_path / "frames/a").mkdir(parents=True)
    ffmpeg("-i", video, tmp_path / "frames/a/%d.png")
    methods = {name: tmp_path / name for name in ("video", "frames")}
    results = hifibench.run(clip_protocol(tmp_path, [target]), methods=methods)
    assert results.value("video", "flicker") > 2
    assert results.value("frames", "flicker") == pytest.approx(
        results.value("video", "flicker"), 0.05
    )


def test_a_clip_that_lacks_an_end_is_numbered_as_the_whole_ones(tmp_path):
    clips = {name: swaying(person, 4) for name, person in (PEOPLE | {"c": 2}).items()}
    targets = [save_frames(tmp_path / name, clip) for name, clip in clips.items()]
    for name, lost in {"a": "002", "b": "004", "c": "001"}.items():
        (save_frames(tmp_path / "ours" / name, clips[name], 1) / f"{lost}.png").unlink()
    results = hifibench.run(clip_protocol(tmp_path, targets), methods={"m": tmp_path / "ours"})
    missing = results.samples.query("status == 'missing'")["pair_id"]
    assert missing.tolist() == ["a_0001", "b_0003", "c_0000"]
    assert results.value("m", "flicker") == 0 and not results.record.notes


def test_frames_that_may_lack_either_end_are_refused(targets, tmp_path):
    for name, person in PEOPLE.items():
        save_frames(tmp_path / "ours" / name, swaying(person)[:-1], 1)
    with pytest.raises(hifibench.InputError, match="numbered from 1"):
        hifibench.run(clip_protocol(tmp_path, targets), methods={"m": tmp_path / "ours"})


def test_a_still_in_the_table_changes_no_temporal_column(damaged, targets, tmp_path):
    still, ours = save(tmp_path / "c.png", frame_of(2)), damaged.folder.parent / "lagging"
    results = hifibench.run(clip_protocol(tmp_path, [*targets, still]), methods={"m": ours})
    for metric in TEMPORAL:
        assert results.value("m", metric) == pytest.approx(damaged.value("lagging", metric), 1e-4)


def test_targets_are_not_blamed_where_no_swap_was_made(targets, tmp_path):
    protocol = clip_protocol(tmp_path, targets, {"ratio": "warping_ratio"})
    results = hifibench.run(protocol, methods={"m": lambda source, target: None})
    assert "no swap was scored" in hifibench.report(results, format="md")


def test_a_video_of_another_length_is_matched_to_its_target(tmp_path):
    target = write_video(tmp_path / "a.mp4", clip := swaying(0, 12))
    write_video(tmp_path / "ours/a.mp4", clip[[0, 0, 0, *range(12)]])
    results = hifibench.run(clip_protocol(tmp_path, [target]), methods={"m": tmp_path / "ours"})
    assert "matched" in " ".join(results.record.notes) and results.value("m", "flow_error") < 0.5


def test_ffpp_video_takes_the_first_frames_and_one_still(tree):
    results = hifibench.run(
        "ffpp-video", data=tree, only=["FaceSwap", "flicker"], set={"dataset.frames": 4}
    )
    own = results.pairs[results.pairs["video"] == "000_003"]
    assert own["target_frame"].tolist() == [0, 1, 2, 3] and set(own["source_frame"]) == {0}
    assert len(results.clips) == 4 and results.value("FaceSwap", "flicker") == 0


def test_frames_far_apart_are_refused_for_temporal_columns(tree):
    with pytest.raises(hifibench.InputError, match="flicker: needs clips"):
        hifibench.run(
            "ffpp", data=tree, only="flicker", set={"metrics.flicker": {"kind": "flicker"}}
        )


def test_a_folder_with_a_gap_is_no_clip(tmp_path):
    (save_frames(tmp_path / "a", swaying(0, 4)) / "002.png").unlink()
    with pytest.raises(hifibench.InputError, match="consecutive, but 2 is missing"):
        hifibench.run(clip_protocol(tmp_path, [tmp_path / "a"], methods={"m": "copy-target"}))


def scored(kind, swap, target, videos):
    count = len(videos)
    each, numbers = np.arange(count), pd.Series(videos).groupby(videos).cumcount().to_numpy()
    rows = each, each > 0, each[::-1], each
    features = Features(swap, each >= 0, videos, videos, target, *rows, numbers=numbers)
    return Metric.named(kind, network="any").score(features)


def test_mouth_sync_is_a_correlation_that_a_still_mouth_cannot_escape():
    random, videos = np.random.default_rng(0), np.repeat([0, 1, 2], [30, 10, 20])
    target = random.normal(0.2, 0.1, (60, 1))
    swap = target + random.normal(0, 0.1, (60, 1))
    swap[30:40], target[40:] = 0.3, 0.1  # a swap that is still, and a target
    score = scored("mouth_sync", swap, target, videos)
    assert score.estimate.value == pytest.approx(
        np.corrcoef(swap[:30, 0], target[:30, 0])[0, 1] / 2
    )
    assert (score.n_scored, score.n_exempt) == (40, 20)


def test_identity_over_time_follows_its_definitions():
    swap, target = np.random.default_rng(0).normal(2, 1, (2, 6, 16))
    a, b = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (swap, target))
    ratios = {(i, j): a[i] @ a[j] / (b[i] @ b[j]) for i in range(6) for j in range(6) if i != j}
    steps = [np.linalg.norm(a[i] - a[i + 1]) - np.linalg.norm(b[i] - b[i + 1]) for i in range(5)]
    expected = {
        "tl_id": np.mean([ratios[i, i + 1] for i in range(5)]),
        "tg_id": np.mean(list(ratios.values())),
        "id_drift": np.abs(steps).mean(),
        "id_variance": np.var([a[i] @ b[5 - i] for i in range(6)]),
    }
    for kind, value in expected.items():
        assert scored(kind, swap, target, np.zeros(6, int)).estimate.value == pytest.approx(value)


@pytest.mark.slow
def test_memory_does_not_grow_with_a_clips_length(tmp_path):
    script = (
        "import json, resource, sys, hifibench;"
        "hifibench.run(json.loads(sys.argv[1]), cache=False);"
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    )
    peaks = []
    for length in (60, 360):
        clip = [cv2.resize(frame, (1120, 800)) for frame in swaying(0, length)]
        target = write_video(tmp_path / f"{length}/a.mp4", clip)
        methods = {"m": {"kind": "files", "path": target.parent}}
        protocol = clip_protocol(tmp_path, [target], {"f": "flicker"}, methods=methods)
        command = sys.executable, "-c", script, json.dumps(protocol, default=str)
        peaks.append(int(subprocess.run(command, check=True, capture_output=True).stdout) / 1e3)
    assert peaks[1] - peaks[0] < 100  # MB; the further frames of one video alone are 800
