"""Which face is scored, and how steadily its landmarks are found."""

import numpy as np
import pytest
from support.faces import LIGHT_METRICS, frame_of, orl, save, write_csv, write_video

import hifibench

METRICS = {name: LIGHT_METRICS[name] for name in ("similarity", "pose")}


def run(folder, rows, methods=None, **dataset):
    table = write_csv(folder / "pairs.csv", rows)
    protocol = {"dataset": {"kind": "pairs", "table": table, **dataset}, "metrics": METRICS}
    return hifibench.run(protocol, methods=methods or {"same": {"kind": "copy-target"}})


def both(first, second):
    """Two people, each given as a person, a photograph and a zoom."""
    halves = (frame_of(p, shot, size=(192, 224), left=20, zoom=z) for p, shot, z in (first, second))
    return np.hstack(list(halves))


def clip_rows(folder, frames, person):
    write_video(folder / "t.mp4", frames)
    save(folder / "s.png", frame_of(person, 5))
    return [
        {"pair_id": f"p{n}", "source": "s.png", "target": "t.mp4", "target_frame": n}
        for n in range(len(frames))
    ]


def test_one_person_is_followed_whoever_is_larger_and_wherever_they_stand(tmp_path):
    frames = [
        both((0, 0, 1.6), (7, 0, 1.1)),
        both((0, 1, 1.1), (7, 1, 1.6)),
        both((7, 2, 1.6), (0, 2, 1.1)),
        both((7, 3, 1.6), (12, 0, 1.1)),
        both((0, 3, 1.1), (7, 3, 1.6)),
    ]
    results = run(tmp_path, clip_rows(tmp_path, frames, 0))
    assert results.samples["status"].tolist() == ["ok", "ok", "ok", "excluded", "ok"]
    assert results.samples["similarity"].min() > 0.4
    assert "other frames is not found" in results.details["reason"][3]
    assert results.pairs["target_faces"].tolist() == [2] * 5
    assert results.pairs["target_confidence"].min() > 0.9


def test_a_landmarks_row_chooses_the_person_of_the_whole_clip(tmp_path):
    rows = clip_rows(tmp_path, [both((0, n, 1.6), (7, n, 1.1)) for n in range(3)], 7)
    points = np.array([[28, 52], [62, 52], [45, 70], [32, 88], [58, 88]]) * 1.1 + (212, 32)
    named = {f"{axis}{n + 1}": p[k] for n, p in enumerate(points) for k, axis in enumerate("xy")}
    listed = write_csv(tmp_path / "landmarks.csv", [{"image": "t.mp4", "frame": 1, **named}])
    assert run(tmp_path, rows).samples["similarity"].max() < 0.4
    assert run(tmp_path, rows, landmarks=listed).samples["similarity"].min() > 0.6


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_sideways_faces_get_no_figure(tmp_path, turns):
    for n in range(8):
        save(tmp_path / f"s{n}.png", frame_of(n, 1))
        save(tmp_path / f"t{n}.png", np.rot90(frame_of(n), turns * (n > 0)))
    rows = [{"pair_id": n, "source": f"s{n}.png", "target": f"t{n}.png"} for n in range(8)]
    assert run(tmp_path, rows).samples["status"].tolist() == ["ok"] + ["excluded"] * 7


def test_a_tight_crop_has_the_pose_of_its_whole_frame(tmp_path):
    yaws = []
    for name, picture in {
        "whole": lambda n: frame_of(n, zoom=1),
        "tight": lambda n: orl(n)[20:, 6:-6],
    }.items():
        for n in range(8):
            save(tmp_path / f"{name}{n}.png", picture(n))
        rows = [
            {"pair_id": n, "source": "whole0.png", "target": f"{name}{n}.png"} for n in range(8)
        ]
        yaws.append(run(tmp_path, rows).pairs["target_yaw"])
    assert (yaws[0] - yaws[1]).abs().mean(skipna=False) < 3


def test_one_grey_level_of_noise_moves_the_pose_by_under_a_degree(tmp_path):
    random = np.random.default_rng(0)

    def noisy(source, target):
        return (target + random.normal(0, 1, target.shape)).round().clip(0, 255).astype(np.uint8)

    for n in range(12):
        save(tmp_path / f"t{n}.png", frame_of(n))
    rows = [{"pair_id": n, "source": f"t{11 - n}.png", "target": f"t{n}.png"} for n in range(12)]
    assert 0 < run(tmp_path, rows, {"noisy": noisy}).samples["pose"].max() < 1
