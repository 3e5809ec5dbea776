"""Labelled sets that are decoded, with a detector that suspects blue."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from onnx import TensorProto, helper, numpy_helper
from support.faces import frame_of, save, write_csv, write_video
from support.labelled import figures, protocol_of, reference

import hifibench
from hifibench.detectors.dfb_xception import DFB_CROP
from hifibench.networks.module import Detector
from hifibench.results.pictures import Pictures

WALL = np.full((192, 256, 3), 90, np.uint8)


def blue(path, weight=12.0):
    weights = numpy_helper.from_array(np.array([[-weight], [0], [weight]], np.float32), "w")
    nodes = [
        helper.make_node("ReduceMean", ["x"], ["mean"], axes=[2, 3], keepdims=0),
        helper.make_node("MatMul", ["mean", "w"], ["y"]),
    ]
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", 3, 32, 32])
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, ["n", 1])
    graph = helper.make_graph(nodes, "blue", [x], [y], [weights])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    path.write_bytes(model.SerializeToString())
    settings = {"crop": "arcface", "size": 32, "normalisation": "unit", "output": "logits"}
    return {"kind": "onnx-detector", "files": str(path), **settings}


def face(person, fake, **options):
    frame = frame_of(person, **options)
    return np.ascontiguousarray(frame[..., ::-1]) if fake else frame


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    root = tmp_path_factory.mktemp("videos")
    for n in range(2):
        write_video(root / f"real/{n}.mp4", [face(n, False, shot=k) for k in range(5)])
    write_video(root / "fake/a/0.mp4", [face(0, True), WALL, WALL, WALL, WALL])
    write_video(root / "fake/b/missed.mp4", [face(2, False, shot=k) for k in range(5)])
    write_video(root / "fake/b/wall.mp4", [WALL] * 3)
    (root / "real/broken.mp4").write_bytes(b"no video")
    return root


def probabilities(results, column):
    frames = results.samples.query("method == 'all'").merge(results.pairs)
    return (1 / (1 + np.exp(-frames[column]))).groupby(frames["video"]).mean()


@pytest.mark.parametrize("preset", ["deepfakebench", "sbi"])
def test_faceless_videos_are_counted(videos, tmp_path, preset):
    dataset, kinds = {"kind": "labelled", "preset": preset}, ("auc", "brier")
    protocol = protocol_of(dataset, {"d": blue(tmp_path / "d.onnx")}, kinds)
    protocol["metrics"]["frames"] = {"kind": "auc", "network": "d"}
    results = hifibench.run(protocol, data=videos, out=tmp_path / "run")
    scores = probabilities(results, "frames")
    assert scores.isna().sum() == 2 and scores["fake/a/0.mp4"] > 0.5 > scores["real/0.mp4"]
    scores = scores.fillna(0.5) if preset == "sbi" else scores.dropna()
    wanted = reference(scores.index.str.startswith("fake"), scores)
    assert figures(results, kinds=kinds) == pytest.approx({kind: wanted[kind] for kind in kinds})
    counts = results.summary.query("method == 'all'")[["n_scored", "n_expected"]]
    assert counts.to_numpy().tolist() == [[4, 6], [4, 6], [7, 12]]
    assert "1 of 3 fake and 1 of 3 real items are unreadable or show" in results.record.notes[0]
    assert "wall" not in " ".join(results.details.query("method == 'a'")["reason"].dropna())
    text = hifibench.report(tmp_path / "run", format="md")
    assert ("takes 0.5 at video level" in text) == (preset == "sbi")
    assert not any(word in text for word in ("swap", "source", "pairs", "retrieval"))


def test_tables_do_not_hide_what_a_detector_found(videos, tmp_path):
    table = write_csv(tmp_path / "s.csv", [{"path": "real/0.mp4", "score": 0.1}])
    networks = {"d": blue(tmp_path / "d.onnx"), "t": {"kind": "scores", "files": table}}
    protocol = protocol_of({"kind": "labelled"}, networks)
    for only, failures in (["d"], 3), (["t"], 0), ([], 3), (["d"], 3):
        results = hifibench.run(protocol, data=videos, only=only)
        assert results.record.methods["all"].statuses["no_face"] == failures


def test_examples_of_fakes_are_marked_and_can_be_cut_again(videos, tmp_path, monkeypatch):
    protocol = protocol_of({"kind": "labelled"}, {"d": blue(tmp_path / "d.onnx")})
    results = hifibench.run(protocol, data=videos)
    assert "fake/b/wall.mp4_0000: <b>fake, no face" in hifibench.report(results, format="html")
    monkeypatch.setenv("HIFIBENCH_CACHE", str(tmp_path / "cache"))
    for row in results.thumbnails.query("example != 'failed'").to_dict("records"):
        (picture,) = filter(None, Pictures(results, None, {}).of(row))
        assert (b"AlgorithmicMedia" in picture) == row["pair_id"].startswith("fake")


def test_every_large_face_counts_also_for_a_second_detector(tmp_path, empty_cache):
    small_fake = np.hstack([face(0, False, zoom=1.35), face(1, True)])
    save(tmp_path / "set/fake/two.png", small_fake)
    save(tmp_path / "set/real/one.png", face(2, False))

    def score(choice, names):
        networks = {name: blue(tmp_path / f"{name}.onnx", 10.0 + len(name)) for name in names}
        protocol = protocol_of({"kind": "labelled", "face": choice}, networks, level="frame")
        results = hifibench.run(protocol, data=tmp_path / "set")
        assert not results.record.computed.get("d") or names == ["d"]
        return results.samples.set_index("pair_id").at["fake/two.png", f"{names[-1]}_auc"]

    assert score("largest", ["d"]) < 0 < score("all", ["d"])
    assert score("all", ["d", "second"]) == pytest.approx(score("all", ["d"]) * 16 / 11, 1e-5)


def test_sweeps_and_codecs(tmp_path):
    for n in range(2):
        save(tmp_path / f"set/real/{n}.png", face(n, False))
        save(tmp_path / f"set/fake/{n}.jpg", face(n, True))
    sweep = {"metrics": "d_brier", "degradations": ["blur"], "strengths": [5]}
    networks = {"d": blue(tmp_path / "d.onnx")}
    protocol = protocol_of({"kind": "labelled"}, networks, ["brier"], "frame", sweep=sweep)
    results = hifibench.run(protocol, data=tmp_path / "set")
    assert 0 < abs(results.sweeps["value"].item() - results.value("all", "d_brier")) < 0.1
    assert "most real items lossless" in hifibench.report(results, table="degradations")


class Recorder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.seen = []

    def forward(self, crops):
        self.seen += [(255 * crop).round().byte().permute(1, 2, 0).numpy() for crop in crops]
        return crops.mean((1, 2, 3))[:, None]


def test_deepfakebench_crops_are_scored_unchanged(tmp_path):
    crops = np.random.default_rng(0).integers(0, 256, (2, 256, 256, 3), np.uint8)
    content = {}
    for label, crop in zip(("UADFV_Real", "UADFV_Fake"), crops, strict=True):
        save(tmp_path / f"UADFV/{label}/frames/0001/000.png", crop)
        frames = [f"/elsewhere/rgb/UADFV/{label}/frames/0001/000.png"]
        entries = {
            "0001": {"label": label, "frames": frames},
            "0002": {"label": label, "frames": []},
        }
        content[label] = {"test": entries}
    (index := tmp_path / "UADFV.json").write_text(json.dumps({"UADFV": content}))
    recorder = Recorder()
    results = hifibench.run(
        {"dataset": {"kind": "deepfakebench", "index": index}},
        data=tmp_path,
        detectors={"mine": Detector(recorder, template=DFB_CROP.template, size=256)},
    )
    assert sorted(crop.tobytes() for crop in recorder.seen) == sorted(c.tobytes() for c in crops)
    assert results.record.computed["faces"] == 0
    assert results.summary[["n_scored", "n_expected"]].to_numpy().tolist() == [[2, 4]]


@pytest.mark.slow
def test_torchrun_gives_the_same_run(videos, tmp_path, empty_cache):
    protocol = protocol_of({"kind": "labelled"}, {"d": blue(tmp_path / "d.onnx")}, min_coverage=0)
    (file := tmp_path / "p.yaml").write_text(yaml.safe_dump(protocol))
    launch = sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"
    run = "-m", "hifibench", "run", file, "--data", videos, "--out", tmp_path / "run"
    subprocess.run([*launch, *run], check=True, capture_output=True, timeout=300)
    alone = hifibench.run(file, data=videos, cache=False)
    pd.testing.assert_frame_equal(hifibench.load(tmp_path / "run").summary, alone.summary)
