"""The papers' protocols, whole, with seeded stand-ins for the evaluators' weights."""

import pytest
import scipy.linalg
from parity import seeded
from pytorch_fid import fid_score, inception
from support.cli import hifibench as cli
from support.faces import folder_protocol, frame_of, pixels_of, save
from support.seeded_weights import add_seeded

import hifibench
from hifibench.faces.align import QUALITY_CROP
from hifibench.faces.face import largest
from hifibench.faces.finder import Finder
from hifibench.metrics.aggregate import Estimate
from hifibench.protocol.loading import load_protocol
from hifibench.weights.store import locate

# FaceInpainter's Table 1: ID retrieval, pose, expression, SMD2 and Overall.
TABLE_1 = """
81.96 4.14 0.187 8.835 86.47
54.19 2.51 0.148 9.573 61.11
97.38 2.96 0.136 8.483 102.77
97.23 2.10 0.121 8.499 103.51
98.43 1.93 0.161 8.660 105.00
97.93 4.97 0.140 8.428 101.25
98.13 2.31 0.135 8.602 104.29
0.10 29.57 0.273 9.195 -20.55
97.93 1.68 0.117 8.407 104.54
98.43 2.18 0.139 8.773 104.88
98.30 2.13 0.134 8.654 104.69
97.68 1.85 0.123 8.791 104.50
97.63 2.21 0.141 11.708 106.99
"""
# Its Table 3: ID retrieval, pose, expression × 10, FID × 0.1, SMD2 × 0.1 and Overall.
TABLE_3 = """
59.00 3.66 2.93 7.236 1.705 46.88
89.13 1.90 3.01 3.646 2.802 83.38
86.10 1.15 2.13 2.407 1.581 81.99
88.36 0.99 2.23 2.148 2.843 85.84
"""


@pytest.mark.parametrize(
    ("protocol", "scales", "row"),
    [
        ("ffpp", {"id": 1, "pose": 1, "expression": 1, "smd2": 1}, row)
        for row in TABLE_1.strip().splitlines()
    ]
    + [
        ("cuhk", {"id": 1, "pose": 1, "expression": 10, "fid": 0.1, "smd2": 0.1}, row)
        for row in TABLE_3.strip().splitlines()
    ],
)
def test_overall_reproduces_the_printed_rows(protocol, scales, row):
    *printed, overall = map(float, row.split())
    columns = {
        name: Estimate(value / scales[name]) for name, value in zip(scales, printed, strict=True)
    }
    assert load_protocol(protocol).metrics["overall"].combine(columns, 0).value == pytest.approx(
        overall, abs=0.0051
    )


def test_the_ffpp_protocol_runs_whole(tree, tmp_path):
    add_seeded("cosface", "hopenet", "ringnet", "deep3d", "inception", "ffpp-xception", "dfdc-b7")
    outcome = cli(
        "run", "protocols/ffpp.yaml", "--data", tree, "--set", "dataset.frames=2", "--out", tmp_path
    )
    assert "Found Deepfakes, FaceSwap. Not in the tree: FaceShifter, HifiFace" in outcome.err
    results = hifibench.load(tmp_path)
    targets, sources = (
        results.summary.query("method == @name").set_index("metric")
        for name in ("FaceSwap", "Deepfakes")
    )
    assert targets.loc[["id", "pose", "expression", "fid"], "value"].tolist() == [0, 0, 0, 0]
    assert sources.loc[["id", "shape"], "value"].tolist() == [100, 0]
    assert min(targets.at["shape", "value"], *sources.loc[["pose", "expression"], "value"]) > 0
    assert targets.loc[["ffpp_auc", "dfdc_auc", "ffpp_auc_test"], "value"].tolist() == [50, 50, 50]
    assert targets.loc[["ffpp_ap", "ffpp_ap_test"], "n_scored"].tolist() == [8, 4]
    assert sources.at["overall", "value"] == pytest.approx(
        sources.loc[["id", "smd2", "pose", "expression"], "value"] @ [1, 1, -1, -1]
    )
    assert results.record.columns["fid"].label == "FID"
    assert not results.record.columns["id"].official_weights
    assert "official" in outcome.out


@pytest.mark.parametrize("protocol", ["iiit-cfw", "celebahq"])
def test_the_image_protocols_run_whole(tmp_path, protocol):
    add_seeded("cosface", "hopenet", "deep3d", "inception")
    for person in range(12):
        save(tmp_path / f"{person}.png", frame_of(person))
    results = hifibench.run(protocol, data=tmp_path, methods={"m": {"kind": "copy-source"}})
    assert results.summary["value"].notna().all()
    assert set(results.summary.query("metric.str.match('id(_top.)?$')")["value"]) == {100}
    assert "Partial: 12 of" in results.record.notes[0]


@pytest.mark.filterwarnings("ignore")
def test_fid_of_ten_images_is_pytorch_fids(tmp_path, monkeypatch):
    add_seeded("inception")
    for person in range(10):
        save(tmp_path / f"real/{person}.png", frame_of(person))
        save(tmp_path / f"fake/{person}.png", frame_of(person + 10))
        save(tmp_path / f"results/{person}_{(person + 1) % 10}.png", frame_of(person + 10))
    protocol = folder_protocol(
        tmp_path / "real", metrics={"fid": {"kind": "frechet", "network": "inception"}}
    )
    with monkeypatch.context() as patch:
        patch.delattr(scipy.linalg, "sqrtm")
        ours = hifibench.run(protocol, methods={"m": tmp_path / "results"}).value("m", "fid")

    sqrtm = scipy.linalg.sqrtm
    monkeypatch.setattr(
        scipy.linalg, "sqrtm", lambda m, disp=True: sqrtm(m) if disp else (sqrtm(m), 0)
    )
    monkeypatch.setattr(
        inception, "load_state_dict_from_url", lambda *_, **__: seeded.state_dict("inception")
    )
    finder = Finder.named("mtcnn")
    find, folders = finder.load(locate(finder), "cpu"), []
    for name in ("real", "fake"):
        folders.append(str(tmp_path / f"{name}-crops"))
        for file in (tmp_path / name).iterdir():
            crop = QUALITY_CROP(pixels := pixels_of(file), largest(find(pixels)))
            save(tmp_path / f"{name}-crops" / file.name, crop)
    assert ours == pytest.approx(
        fid_score.calculate_fid_given_paths(folders, 10, "cpu", 2048, 0), rel=1e-4
    )
