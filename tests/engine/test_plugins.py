"""Other people's code cannot leave a wrong figure behind, in the run or in the cache."""

import importlib
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from support.cli import hifibench as cli
from support.faces import folder_protocol

import hifibench
from hifibench.core import libraries
from hifibench.engine import embedding
from hifibench.faces.align import ARCFACE_CROP
from hifibench.methods.method import Generator
from hifibench.networks.network import ALL, Model, Network, TorchNetwork
from hifibench.weights import sessions

PLUGIN = """
import numpy as np
from hifibench.methods.method import Generator
from hifibench.metrics.metric import PairMetric
from hifibench.networks.network import ALL, Model, Network

class Dim(Generator):
    weights_file: str

    def load(self, device):
        from helper import GAIN
        gain = GAIN * float(open(self.weights_file).read())
        return lambda source, target, seed: (target.pixels * gain).astype(np.uint8)

class Level(Network):
    outputs = {"level": ALL}

    def load(self, files, device):
        return Model(lambda pixels, face: pixels, lambda crops: 1 * crops.mean((1, 2, 3))[:, None])

class Mean(PairMetric):
    title, output, higher_is_better = "Mean", "level", True

    def values(self, swap, source, target):
        return swap[:, 0] + 0
"""
POINTS = (
    "[hifibench.methods]\ndim = mine:Dim\n[hifibench.networks]\nlevel = mine:Level\n"
    "[hifibench.metrics]\nmean = mine:Mean\n"
)


class Scribbler(Generator):
    def load(self, device):
        def swap(source, target, seed):
            for image in (source, target):
                image.pixels[:] //= 4
                image.face.points[:] += 9
            return target.pixels

        return swap


class Smudger(Network):
    outputs = {"sharpness": ALL}

    def load(self, files, device):
        def crop(pixels, face):
            pixels[:], face.box[:] = 0, 0
            return pixels

        return Model(crop, lambda crops: crops.mean((1, 2)))


class Branching(TorchNetwork):
    outputs = {"sharpness": ALL}

    def build(self, files):
        class Module(torch.nn.Module):
            def forward(self, images):
                return (images.view(len(images), -1)[:, :1] >= 0) * (
                    1.8 if images.std() > 0 else 0.9
                )

        return ARCFACE_CROP, Module()


def test_code_that_writes_into_its_input_changes_no_other_figure(people, empty_cache):
    plain = hifibench.run(folder_protocol(people, methods={"warp": "warp"}), cache=False)
    assert not empty_cache.exists()
    protocol = folder_protocol(people, networks={"smudger": Smudger(kind="smudger")})
    protocol["metrics"] = {"first": {"kind": "smd2", "network": "smudger"}, **protocol["metrics"]}
    methods = {"scribbler": Scribbler(kind="scribbler"), "warp": {"kind": "warp"}}
    samples = hifibench.run(protocol, methods=methods).samples.query("method == 'warp'")
    pd.testing.assert_frame_equal(
        samples.drop(columns="first").reset_index(drop=True), plain.samples
    )


def test_a_plug_ins_module_is_never_exported(people, monkeypatch):
    monkeypatch.setattr(embedding, "EXPORT_PAIRS", 1)
    protocol = folder_protocol(people, metrics={"m": {"kind": "smd2", "network": "mine"}})
    protocol |= {"networks": {"mine": Branching(kind="mine")}, "methods": {"a": "copy-target"}}
    assert hifibench.run(protocol).value("a", "m") == pytest.approx(1.8)


def test_an_edit_or_new_weights_give_the_new_figure_under_the_same_signature(people, tmp_path):
    (tmp_path / "mine-1.dist-info").mkdir()
    metrics = {"m": {"kind": "mean", "network": "level"}}
    methods = {"a": {"kind": "dim", "weights_file": "gain.txt"}}
    protocol = folder_protocol(str(people), metrics=metrics, methods=methods, swap_faces="target")
    files = {
        "mine-1.dist-info/METADATA": "Name: mine\nVersion: 1\n",
        "mine-1.dist-info/entry_points.txt": POINTS,
        "mine.py": PLUGIN,
        "helper.py": "GAIN = 1",
        "gain.txt": "1",
        "p.yaml": yaml.safe_dump(protocol),
    }

    def run(changes):
        for name, text in changes.items():
            (tmp_path / name).write_text(text)
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-m", "hifibench", "run", "p.yaml"]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True)
        results = hifibench.load(tmp_path / "runs/p")
        signatures.add(results.summary.at[0, "signature"])
        return results.value("a", "m"), sum(results.record.computed.values())

    signatures = set()
    first, _ = run(files)
    assert run({}) == (first, 0)
    assert run({"gain.txt": "0.5"})[0] == pytest.approx(first / 2, abs=0.5)
    quarter, _ = run({"helper.py": "GAIN = 0.5"})
    assert quarter == pytest.approx(first / 4, abs=0.5)
    edited = PLUGIN.replace("1 * crops", "2 * crops").replace("+ 0", "+ 7")
    assert run({"mine.py": edited})[0] == pytest.approx(2 * quarter + 7)
    assert len(signatures) == 1


@pytest.mark.parametrize(
    ("kind", "decides", "does_not"),
    [
        ("inception", "pytorch-fid", "timm"),
        ("sbi", "efficientnet-pytorch", "av"),
        ("ringnet", "openvino", "scikit-learn"),
        ("dlib", "torch", "pytorch-fid"),
    ],
)
def test_a_networks_key_holds_just_its_libraries(kind, decides, does_not, monkeypatch):
    from hifibench.cache import code, plugins

    def key(upgraded):
        versions = lambda name: "99" if name == upgraded else libraries.library_version(name)  # noqa: E731
        monkeypatch.setattr(code, "library_version", versions)
        return plugins.plugin_code(Network.named(kind))

    assert key(decides) != key(None) == key(does_not)


def test_finished_columns_are_not_shared_between_devices(people, monkeypatch):
    from hifibench.engine import measure, pipeline

    protocol = folder_protocol(people, methods={"a": "copy-target"})
    assert hifibench.run(protocol, only=["smd2"]).record.device == "cpu"
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(sessions, "has_cuda", lambda: False)
    monkeypatch.setattr(type(Network.named("smd2")), "runtime", "onnxruntime")
    said = []
    monkeypatch.setattr(measure.log, "warning", lambda text, *values: said.append(text % values))
    monkeypatch.setattr(pipeline.Pipeline, "run", lambda *_: sys.exit("work began"))
    with pytest.raises(SystemExit, match="work began"):
        hifibench.run(protocol, only=["smd2"])
    assert "smd2 will run on the CPU" in said[0] and "pip install onnxruntime-gpu" in said[0]


def test_no_cache_neither_reads_nor_writes(people, tmp_path, empty_cache):
    (path := tmp_path / "p.yaml").write_text(
        yaml.safe_dump(folder_protocol(str(people), methods={"a": "warp"}))
    )
    arguments = "run", path, "--only", "smd2", "--out", tmp_path / "run"
    cli(*arguments)
    before = sorted(empty_cache.rglob("*"))
    assert "faces 12, smd2 12" in cli(*arguments, "--no-cache").err
    assert sorted(empty_cache.rglob("*")) == before


@pytest.mark.parametrize("precision", ["tf32", "fp16"])
def test_lower_precision_is_signed_and_moves_only_networks_in_torch(people, precision):
    full, reduced = (
        hifibench.run(folder_protocol(people, methods={"a": "warp"}, precision=chosen))
        for chosen in ("float32", precision)
    )
    assert not set(full.summary["signature"]) & set(reduced.summary["signature"])
    assert 1e-6 < np.abs(full.samples["similarity"] - reduced.samples["similarity"]).max() < 5e-3
    assert full.samples["pose"].equals(reduced.samples["pose"])


def test_a_plug_in_that_is_reloaded_gives_its_new_figure(people, tmp_path, monkeypatch):
    def figure():
        method = module.Dim(kind="dim", weights_file=str(tmp_path / "gain.txt"))
        return hifibench.run(folder_protocol(people), methods={"a": method}, only=["smd2"]).value(
            "a", "smd2"
        )

    (tmp_path / "gain.txt").write_text("1")
    (path := tmp_path / "hifibench_mine.py").write_text(
        PLUGIN.replace("from helper import GAIN", "GAIN = 1")
    )
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("hifibench_mine")
    first = figure()
    path.write_text(PLUGIN.replace("from helper import GAIN", "GAIN = 0.5"))
    assert figure() == first
    importlib.reload(module)
    assert figure() < first / 2
