"""Results that do not belong to their targets are put right or failed, and others are scored."""

import cv2
import numpy as np
import pytest
from support.faces import frame_of, pixels_of, save, write_csv, write_video
from support.ffmpeg import ffmpeg

import hifibench
from hifibench import InputError
from hifibench.faces.warps import similarity
from hifibench.methods.aligned import Transform, write_transforms

POSE = {"pose": {"kind": "pose_error", "network": "landmarks"}}
PAIRS, SAMPLED, LENGTH = 7, (6, 11, 16, 21), 30
FACE = np.s_[60:160, 90:185]


def scene(person, seed):
    """A face in a square frame, before a wall of its own."""
    wall = np.random.default_rng(seed).integers(40, 215, (6, 6, 3), np.uint8)
    frame = cv2.resize(wall, (272, 272), interpolation=cv2.INTER_CUBIC)
    frame[32:172, 80:195] = frame_of(person)[32:172, 80:195]
    return frame


def swapped(frame):
    result = frame.copy()
    result[FACE] = cv2.GaussianBlur(frame[FACE], (0, 0), 1.5)
    return result


def with_face(frame, person):
    frame[75:150, 105:170] = frame_of(person)[75:150, 105:170]
    return frame


def run(folder, **settings):
    protocol = {"dataset": {"kind": "pairs", "table": folder / "pairs.csv"}, "metrics": POSE}
    method = {"kind": "files", "path": folder / "ours", **settings}
    return hifibench.run(protocol, methods={"ours": method})


def failures(results):
    failed = results.samples["status"] != "ok"
    assert set(results.samples["status"][failed]) <= {"mismatched"}
    return dict(results.details[failed][["pair_id", "reason"]].to_numpy())


@pytest.fixture
def stills(tmp_path):
    for n in range(PAIRS):
        save(tmp_path / f"t{n}.png", scene(n, n))
        save(tmp_path / f"s{n}.png", scene(n + PAIRS, n + PAIRS))
        save(tmp_path / "ours" / f"p{n}.png", swapped(scene(n, n)))
    rows = [
        {"pair_id": f"p{n}", "source": f"s{n}.png", "target": f"t{n}.png"} for n in range(PAIRS)
    ]
    write_csv(tmp_path / "pairs.csv", rows)
    return tmp_path


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda frame: frame[..., ::-1], "red and blue"),
        (lambda frame: cv2.resize(frame[20:190, 55:225], (272, 272)), "is a crop"),
        (lambda frame: cv2.resize(with_face(frame, 9)[30:185, 60:215], (272, 272)), "is a crop"),
        (lambda frame: frame[20:190, 70:205], "another shape"),
        (lambda frame: cv2.resize(frame, (128, 128)), "far smaller"),
        (lambda frame: scene(9, 4), "the target of p4"),
    ],
)
def test_one_wrong_result_among_right_ones_fails_with_its_cause(stills, spoil, cause):
    clean = run(stills)
    save(stills / "ours/p2.png", spoil(swapped(scene(2, 2))))
    results = run(stills)
    assert not failures(clean)
    assert list(failures(results)) == ["p2"]
    assert cause in failures(results)["p2"]
    assert results.value("ours", "pose") == pytest.approx(clean.samples["pose"].drop(2).mean())


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: scene(20, 99),
        lambda frame: (frame * (0.6, 0.8, 1.0)).astype(np.uint8),
        lambda frame: frame[..., [1, 1, 1]],
        lambda frame: frame[:, ::-1],
        lambda frame: cv2.resize(frame, (544, 544)),
    ],
)
def test_a_result_that_merely_differs_is_scored(stills, change):
    save(stills / "ours/p2.png", change(swapped(scene(2, 2))))
    assert not failures(run(stills))


def test_a_method_whose_channels_are_exchanged_is_refused(stills):
    for file in (stills / "ours").iterdir():
        save(file, pixels_of(file)[..., ::-1])
    with pytest.raises(InputError, match=r"7 of its 7 results .* red and blue"):
        run(stills)


def test_sources_that_come_back_are_scored_and_counted(stills):
    for n in (1, 2):
        save(stills / f"ours/p{n}.png", pixels_of(stills / f"s{n}.png"))
    results = run(stills)
    assert not failures(results)
    assert results.record.methods["ours"].source_copies == 2


def test_a_whole_frame_among_crops_is_scored_as_it_is(stills):
    whole = run(stills).samples["pose"][2]
    corners = np.array([[55.0, 20], [225, 20], [225, 190]])
    place = Transform(similarity(corners, corners - corners[0]), (170, 170))
    write_transforms(stills / "ours/transforms.csv", {f"p{n}": place for n in range(PAIRS)})
    for n in set(range(PAIRS)) - {2}:
        save(stills / f"ours/p{n}.png", swapped(scene(n, n))[20:190, 55:225])
    results = run(stills)
    assert not failures(results)
    assert results.samples["pose"][2] == whole


@pytest.fixture
def clip(tmp_path):
    """A camera that rolls, so that every frame has a pose of its own."""
    turns = [cv2.getRotationMatrix2D((136, 110), 1.5 * n - 22, 1) for n in range(LENGTH)]
    frames = [
        cv2.warpAffine(scene(0, 0), turn, (272, 272), borderMode=cv2.BORDER_REFLECT)
        for turn in turns
    ]
    write_video(tmp_path / "t.mp4", frames)
    save(tmp_path / "s.png", scene(1, 1))
    rows = [
        {"pair_id": f"t_s_{n:04d}", "video": "t_s", "source": "s.png"}
        | {"target": "t.mp4", "target_frame": n}
        for n in SAMPLED
    ]
    write_csv(tmp_path / "pairs.csv", rows)
    return tmp_path, frames


@pytest.mark.parametrize(
    "order",
    [
        range(1, LENGTH),
        [0, 0, *range(LENGTH)],
        [n for n in range(LENGTH) if n not in (8, 9, 13)],
        np.repeat(range(LENGTH), 2),
        [n for n in range(LENGTH) if n % 3 != 1 or n in SAMPLED],
    ],
)
@pytest.mark.parametrize("as_video", [True, False])
def test_shifted_frames_are_matched_to_their_targets(clip, order, as_video):
    folder, frames = clip
    if as_video:
        write_video(folder / "ours/t_s.mp4", [frames[n] for n in order])
    for number, n in enumerate(() if as_video else order):
        save(folder / f"ours/t_s/{number:04d}.png", frames[n], compress_level=1)
    for results in run(folder), run(folder):
        assert not failures(results)
        assert results.value("ours", "pose") < 1  # the next frame is rolled by 1.5°
        assert any("matched to their targets" in note for note in results.record.notes)


def test_a_dropped_frame_fails_until_it_is_put_back(clip):
    folder, frames = clip
    for number, n in enumerate(n for n in range(LENGTH) if n != 11):
        save(folder / f"ours/t_s/{number:04d}.png", frames[n])
    assert list(failures(run(folder))) == ["t_s_0011"]
    save(folder / "ours/t_s/0010.png", frames[11])
    results = run(folder)
    assert not failures(results)
    assert results.samples["pose"].max() < 1.2


def test_a_change_of_tone_does_not_hide_a_shift(clip):
    folder, frames = clip
    write_video(folder / "ours/t_s.mp4", [(16 + 0.86 * f).astype(np.uint8) for f in frames[1:]])
    results = run(folder)
    assert not failures(results)
    assert "by content (4)" in results.record.notes[-1]


def test_extracted_frames_need_no_frame_numbers_in_the_table(clip):
    folder, frames = clip
    for n, frame in enumerate(frames):
        save(folder / f"t/{n}.png", frame)
    rows = [
        {"pair_id": n, "video": "t_s", "source": "s.png", "target": f"t/{n}.png"} for n in SAMPLED
    ]
    write_csv(folder / "pairs.csv", rows)
    for n in range(LENGTH - 2):
        save(folder / f"ours/t_s/{n}.png", frames[n + 2])
    assert run(folder).value("ours", "pose") == 0


def test_frames_that_ffmpeg_extracted_at_another_rate_are_matched(clip):
    folder, _ = clip
    (folder / "ours/t_s").mkdir(parents=True)
    ffmpeg("-i", folder / "t.mp4", "-r", 40, "-start_number", 0, folder / "ours/t_s/%04d.png")
    assert run(folder).samples["pose"].max() < 0.5


def test_a_face_that_freezes_inside_the_right_frame_is_scored(clip):
    folder, frames = clip
    for frame in frames[1:]:
        frame[FACE] = frames[0][FACE]
    write_video(folder / "ours/t_s.mp4", frames)
    results = run(folder)
    assert not failures(results)
    assert not any("matched" in note for note in results.record.notes)
    assert results.value("ours", "pose") > 10
