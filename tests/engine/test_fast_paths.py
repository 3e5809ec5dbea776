"""ONNX Runtime and several ranks give what one process in torch gives."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest
import torch
import yaml
from support.faces import folder_protocol, people_folder
from support.interrupted import assert_same
from support.seeded_weights import add_seeded
from support.upstream import assert_parity

import hifibench
from hifibench.cache.store import Cache
from hifibench.cache.table import CacheTable
from hifibench.engine import embedding
from hifibench.engine.embedding import load_model
from hifibench.networks.dlib import Dlib
from hifibench.networks.exported import exported_forward
from hifibench.networks.network import Network
from hifibench.networks.runtime import torch_forward
from hifibench.weights.store import locate

METHODS = {"warp": "warp", "floor": "copy-target"}
CROPS = np.random.default_rng(0).integers(0, 256, (7, 8, 8, 3), np.uint8)


def test_the_exported_path_gives_the_eager_summary(people, empty_cache, monkeypatch):
    monkeypatch.setattr(embedding, "EXPORT_PAIRS", 1)
    monkeypatch.setattr(Dlib, "exported_with", Dlib.crop)
    exported = hifibench.run(folder_protocol(people, methods=METHODS))
    assert sum(file.stat().st_size for file in empty_cache.glob("tables/graphs/*/*")) > 20e6
    monkeypatch.setenv("HIFIBENCH_EAGER", "1")
    eager = hifibench.run(folder_protocol(people, methods=METHODS))
    assert eager.record.computed["dlib"] == 12
    pd.testing.assert_frame_equal(exported.summary, eager.summary, atol=1e-5, rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "kind",
    [
        "cosface",
        "arcface",
        "curricularface",
        "deep3d",
        "hopenet",
        "ffpp-xception",
        "dfb-xception",
        "dfdc-b7",
        "sbi",
    ],
)
def test_the_engines_cpu_path_passes_the_parity_fixtures(kind, empty_cache):
    add_seeded(kind)
    network = Network.named(kind)
    model = load_model(network, Cache(), "cpu", bool(network.graph_crop()))
    values = network.outputs.get("fake", slice(None))
    assert_parity(kind, lambda crops: model.forward(crops)[:, values])
    assert any(empty_cache.glob("tables/graphs/*/*")) == (kind not in ("cosface", "dfdc-b7", "sbi"))


@pytest.mark.slow
def test_the_exported_inception_passes_its_parity_fixture(empty_cache):
    """A graph takes one size, and this fixture's is not that of the engine's crop."""
    add_seeded("inception")
    network, graphs = Network.named("inception"), Cache().table("graphs")
    forward = exported_forward(
        lambda: network.build(locate(network))[1], (299, 299, 3), "fid", graphs
    )
    assert_parity("inception", forward)
    assert any(empty_cache.glob("tables/graphs/*/*"))


def test_a_module_that_branches_on_its_data_stays_in_torch():
    class Branching(torch.nn.Module):
        def forward(self, images):
            return images.mean((2, 3)) * (2 if images.std() > 0.28 else 1)  # as no trial image does

    found = exported_forward(Branching, CROPS.shape[1:], "branching", CacheTable(None))(CROPS)
    np.testing.assert_allclose(found, 2 * CROPS.mean((1, 2)) / 255, rtol=1e-5)


def test_batches_shrink_to_fit_the_memory():
    class Hungry(torch.nn.Module):
        def forward(self, images):
            if len(images) > 2:
                raise torch.OutOfMemoryError
            return images.mean((2, 3))

    np.testing.assert_allclose(
        torch_forward(Hungry(), "cpu")(CROPS), CROPS.mean((1, 2)) / 255, rtol=1e-5
    )


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """A protocol's file, and its result from one process."""
    folder = tmp_path_factory.mktemp("job")
    protocol = folder_protocol(str(people_folder(folder / "data", 24)), methods=METHODS)
    (folder / "p.yaml").write_text(yaml.safe_dump(protocol))
    return folder / "p.yaml", hifibench.run(folder / "p.yaml")


def torchrun(protocol, out):
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr",
        "127.0.0.1",
        "--nproc-per-node",
        "2",
    ]
    return subprocess.Popen(
        [*launcher, "-m", "hifibench", "run", protocol, "--out", out],
        stdout=subprocess.PIPE,
        text=True,
    )


def wait_until_working(cache):
    deadline = time.monotonic() + 300
    while not any(cache.glob("tables/tracks/*/*.arrow")):
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.slow
def test_two_ranks_give_one_ranks_result_also_after_one_is_killed(job, tmp_path, empty_cache):
    protocol, expected = job
    doomed = torchrun(protocol, tmp_path / "run")
    wait_until_working(empty_cache)
    psutil.Process(doomed.pid).children()[-1].send_signal(signal.SIGKILL)
    assert doomed.wait(120) != 0
    assert not (tmp_path / "run/run.json").exists()
    again = torchrun(protocol, tmp_path / "run")
    assert again.communicate()[0].count("ID retrieval") == 1
    assert again.returncode == 0
    assert_same(tmp_path / "run", expected)


@pytest.mark.slow
@pytest.mark.parametrize("killed", [False, True])
def test_ranks_on_machines_that_cannot_see_each_others_files(job, tmp_path, killed):
    protocol, expected = job
    store = torch.distributed.TCPStore("127.0.0.1", 0, is_master=True, wait_for_workers=False)
    shared = {
        "TORCHELASTIC_RUN_ID": "test",
        "TORCHELASTIC_USE_AGENT_STORE": "True",
        "WORLD_SIZE": "2",
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(store.port),
    }
    ranks = [
        subprocess.Popen(
            [
                sys.executable,
                "-m",
                "hifibench",
                "run",
                protocol,
                "--workers",
                "1",
                "--out",
                tmp_path / "run",
            ],
            env={
                **os.environ,
                **shared,
                "RANK": str(rank),
                "HIFIBENCH_CACHE": str(tmp_path / f"{rank}"),
            },
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in (0, 1)
    ]
    if killed:
        wait_until_working(tmp_path / "1")
        ranks[1].kill()
        assert "another process of this job has stopped" in ranks[0].communicate(timeout=60)[1]
        assert ranks[0].returncode == 2
    else:
        assert [rank.wait(300) for rank in ranks] == [0, 0]
        assert_same(tmp_path / "run", expected)
