"""Files, tracks and outputs."""

import csv
import json
import re
import shutil

import numpy as np
import pytest
from scipy.special import expit
from support.cli import hifibench
from support.faces import frame_of, save, write_video
from torch import nn

from hifibench import Detector
from hifibench.detect import detect
from hifibench.detect.saliency import saliency
from hifibench.networks.network import VERDICT, Network, TorchNetwork

ODD = "=1+1 <b>é.png"


def row(*people):
    """Each is a person, a photograph and a zoom, or None for an empty place."""
    wall = np.full((224, 192, 3), (50, 70, 90), np.uint8)
    return np.hstack(
        [frame_of(*p[:2], size=(192, 224), left=20, zoom=p[2]) if p else wall for p in people]
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("files")
    save(root / ODD, frame_of(0))
    save(root / "inner" / "wall.png", row(None))
    (root / "broken.mp4").write_bytes(b"not a video")
    (root / "notes.txt").write_text("not a picture")
    write_video(root / "one.mp4", [frame_of(0, 0), np.zeros_like(frame_of(0)), frame_of(0, 2)])
    return root


def test_people_keep_their_tracks_as_they_come_go_and_change_places(tmp_path, lender):
    frames = [
        row((0, 0, 1.4), None),
        row((0, 1, 1.4), (7, 1, 1.4)),
        row((7, 2, 1.4), (0, 2, 1.4)),
        row((7, 3, 1.4), (12, 0, 0.8)),
        row((0, 3, 1.4), None),
    ]
    write_video(tmp_path / "t.mp4", frames)
    (found,) = detect(tmp_path / "t.mp4", "mine", protocol=lender).rows
    places = [[(s.frame, int(s.face.box[0] > 192)) for s in t.sightings] for t in found.tracks]
    assert places == [[(0, 0), (1, 0), (2, 1), (4, 0)], [(1, 1), (2, 0), (3, 0)], [(3, 1)]]
    assert not found.tracks[2].sightings[0].counts  # it is under half as large
    counted = [s for track in found.tracks[:2] for s in track.sightings]
    highest = [max(s.score.log_odds for s in counted if s.frame == n) for n in range(5)]
    assert found.score.value == pytest.approx(expit(highest).mean())
    own = [s.score.log_odds for s in found.tracks[1].sightings]
    assert found.tracks[1].score.value == pytest.approx(expit(own).mean())


def test_json_has_each_file_and_detector_and_failures_stop_nothing(folder, lender, tmp_path):
    shutil.copy(folder / ODD, copy := tmp_path / "copy \udce9.png")
    both = "--detector", "mine", "--detector", "wide", "--protocol", lender
    shown = hifibench("detect", folder, copy, folder / ODD, *both, "--out", tmp_path / "o.json")
    records = json.loads(text := (tmp_path / "o.json").read_text())
    found = {(r["file"].rpartition("/")[2], r["detector"]): r for r in records}
    assert len(records) == len(found) == 10
    assert found[ODD, "mine"]["score"] == found[copy.name, "mine"]["score"]
    assert found[ODD, "mine"]["score"] != found[ODD, "wide"]["score"]
    for name, reason in ("wall.png", "no face found"), ("broken.mp4", "not a readable video"):
        assert found[name, "mine"]["score"] is None
        assert reason in found[name, "mine"]["reason"] and reason in shown.out
    video = found["one.mp4", "mine"]
    assert [frame["frame"] for frame in video["tracks"][0]["frames"]] == [0, 2]
    assert video["skipped"] == [{"frame": 1, "reason": "no face found"}]
    assert not re.search("fake|real", text + shown.out, re.IGNORECASE)


def test_names_stay_text_in_a_spreadsheet(folder, checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    found = detect([ODD, "inner"], checkpoint, out=tmp_path / "o.csv").rows
    first, second = csv.DictReader((tmp_path / "o.csv").read_text("utf-8-sig").splitlines())
    assert first["file"] == f"'{ODD}" and float(first["score"]) == found[0].score.value
    assert (second["score"], second["reason"]) == ("", "no face found")


def test_the_page_stands_alone(folder, lender, checkpoint, tmp_path):
    detect(folder, ["mine", checkpoint], protocol=lender, out=tmp_path / "o.html")
    page = re.sub(r'src="data:[^"]+"', "", (tmp_path / "o.html").read_text())
    assert page.count("by gradient") == page.count("by occlusion") == page.count("<svg") == 2
    assert "&lt;b&gt;" in page and "No score: no face found" in page
    assert not re.search("fake|real|<b>|src=|href=|url\\(", page, re.IGNORECASE)


def test_a_video_that_is_cut_off_says_so(tmp_path, lender):
    write_video(file := tmp_path / "t.mkv", [frame_of(0, n) for n in range(8)], x264="keyint=1")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    found = detect(file, "mine", protocol=lender, frames=2)
    assert found.rows[0].score and "t.mkv is cut off" in found.notes[0]


def test_a_detector_that_gives_nan_gets_no_score(folder, planted):
    broken = nn.Sequential(planted, nn.Threshold(1e9, float("nan")))
    detectors = {"broken": Detector(broken, size=32), "sound": Detector(planted, size=32)}
    first, second = detect(folder / ODD, detectors).rows
    assert first.score is None and "NaN" in first.reason and second.score


@pytest.mark.parametrize("method", ["gradient", "occlusion"])
def test_saliency_lights_up_where_the_detector_looks(method, planted, declared):
    class InTorch(TorchNetwork):
        outputs = {"fake": VERDICT["fake"]}

        def build(self, files):
            return None, planted

    network = InTorch(kind="planted") if method == "gradient" else Network.model_validate(declared)
    own = saliency(network, "cpu")
    weights = own.of(np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8))
    assert own.method == method
    assert weights[:16, 16:].sum() > 0.7 * weights.sum() > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--detector", "mine.onnx"], "kind: onnx-detector"),
        (["--detector", "mine.pth"], "weights add"),
        (["--detector", "gone.safetensors"], "no such file"),
        (["--detector", "dlib"], "not a detector"),
        (["--detector", "sbj"], "did you mean 'sbi'"),
        (["--detector", "onnx-detector"], "this key is required"),
        (["--detector", "sbi", "dfdc-b7"], "a --detector of its own"),
        (["--detector", "sbi", "--out", "o.pdf"], "ends in .json"),
    ],
)
def test_bad_input_is_named(folder, arguments, message):
    assert message in hifibench("detect", folder, *arguments, status=2).err
