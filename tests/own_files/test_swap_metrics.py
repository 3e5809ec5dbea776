"""SwapMetrics gives the figures of a run, wherever a training loop puts it."""

import copy
import os
import pickle
import random
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from support.batches import batch_of, floats
from support.faces import frame_of, save, write_csv
from support.references import random_lpips
from torchmetrics import MetricCollection

import hifibench
from hifibench import InputError, SwapMetrics
from hifibench.core import devices
from hifibench.networks.dlib import Dlib
from hifibench.networks.network import ALL
from hifibench.networks.smd2 import Smd2Filter

pytestmark = pytest.mark.filterwarnings("ignore:SwapMetrics")

LIGHT = {"smd2": "smd2", "psnr": "background_psnr"}


class Everything(Dlib):
    """One small network, with a part of its row for every kind of metric."""

    outputs = {
        **dict.fromkeys(("identity", "features", "shape", "expression", "lighting"), ALL),
        "gaze": slice(0, 3),
        "fake": slice(0, 1),
    }


def seeded_lpips(folder):
    torch.manual_seed(0)
    trunk = random_lpips().net.state_dict()
    file = folder / "alexnet.pth"
    torch.save({f"features.{key.partition('.')[2]}": v for key, v in trunk.items()}, file)
    return {"files": file}


def write_pairs(folder, named):
    """Among them: faces that repeat, a swap and a target without one, BGR, and a plain copy."""
    people = [(0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (4, 1), (1, 3), (2, 4), (4, 0)]
    images = {role: list(own) for role, own in batch_of(people, as_tensors=False).items()}
    images["swap"][4] = np.full_like(images["swap"][4], 90)
    images["swap"][6] = images["swap"][6][..., ::-1]
    images["swap"][7] = images["target"][7]
    images["target"][8] = np.zeros_like(images["target"][8])
    rows = []
    for n, (target, source) in enumerate(people):
        files = {"source": f"source{source}.png", "target": f"target{target}{n // 8}.png"}
        for role, name in {**files, "swap": f"swaps/{n}.png"}.items():
            save(folder / name, images[role][n])
        names = {"source_identity": source, "target_identity": target} if named else {}
        rows.append({"pair_id": n, **files, **names})
    tensors = {
        role: torch.from_numpy(np.stack(own)).permute(0, 3, 1, 2) / 255
        for role, own in images.items()
    }
    identities = {
        "target_identity": [str(target) for target, _ in people],
        "source_identity": torch.tensor(people)[:, 1],
    }
    return write_csv(folder / "pairs.csv", rows), tensors | (identities if named else {})


@pytest.mark.filterwarnings("ignore::UserWarning:torchvision")
@pytest.mark.parametrize(("named", "swap_faces"), [(True, "find"), (False, "target")])
def test_the_figures_are_those_of_a_run(tmp_path, named, swap_faces):
    kinds = "id_similarity id_retrieval frechet kid probe_auc shape_error expression_error auc"
    kinds += " id_leakage lighting_error gaze_error"
    metrics = {kind: {"kind": kind, "network": "all"} for kind in kinds.split()} | LIGHT
    metrics |= {
        "means": {"kind": "id_retrieval", "network": "all", "gallery": "means"},
        "pose": {"kind": "pose_error", "network": "landmarks"},
        "blurred": {"kind": "smd2", "degradation": {"kind": "blur", "strength": 2}},
        "ssim": "background_ssim",
        "lpips": "background_lpips",
        "overall": {"kind": "overall", "terms": {"means": 1, "pose": -2}},
    }
    networks = {"all": Everything(kind="dlib"), "lpips": seeded_lpips(tmp_path)}
    keys = {"networks": networks, "swap_faces": swap_faces}
    table, batch = write_pairs(tmp_path, named)
    protocol = {"dataset": {"kind": "pairs", "table": table}, "metrics": metrics, **keys}
    run = hifibench.run(protocol, methods={"ours": tmp_path / "swaps"})
    assert {"ok", "excluded", "mismatched"} <= set(run.samples["status"])

    metric = SwapMetrics(metrics, coverage=True, **keys)
    for part in (slice(0, 1), slice(1, 6), slice(6, 6), slice(6, 9)):
        metric.update(**{name: values[part] for name, values in batch.items()})
    with pytest.warns(UserWarning, match="1 mismatched"):
        figures = floats(metric.compute())
    assert figures.pop("coverage") == (run.samples["status"] == "ok").mean()
    expected = run.summary.set_index("metric")
    assert expected["value"].isna().sum() == (0 if named else 3)  # retrieval needs the names
    assert figures == pytest.approx(expected["value"].to_dict(), 1e-4, 1e-5, nan_ok=True)
    counts = ["n_expected", "n_scored"]
    assert metric.summary()[counts].to_dict() == expected[counts].to_dict()


def test_the_training_loop_notices_nothing_and_changes_nothing():
    metrics, batch = (
        {"id": {"kind": "id_similarity", "network": "dlib"}},
        batch_of([(0, 1), (1, 2)]),
    )
    plain = SwapMetrics(metrics)
    expected = floats(plain(**batch))

    def state():
        return (
            torch.get_rng_state().tolist(),
            np.random.get_state()[1].tolist(),
            random.getstate(),
            (torch.is_grad_enabled(), torch.is_autocast_enabled("cpu"), torch.get_default_dtype()),
            (torch.get_num_threads(), cv2.getNumThreads(), torch.backends.cudnn.allow_tf32),
        )

    swap = batch["swap"].half().requires_grad_()
    torch.set_default_dtype(torch.bfloat16)
    try:
        with torch.autocast("cpu"):
            before, metric = state(), SwapMetrics(metrics).to(torch.bfloat16).train()
            assert floats(metric(**batch | {"swap": swap})) == expected
            assert state() == before
    finally:
        torch.set_default_dtype(torch.float32)
    assert swap.equal(batch["swap"].half())
    assert not metric.state_dict() and list(metric.modules()) == [metric]


def test_a_real_frame_is_embedded_once_and_copies_carry_on(monkeypatch):
    counts, load = [], Smd2Filter.load

    def counting(*arguments):
        model = load(*arguments)
        return type(model)(model.crop, lambda x: counts.append(len(x)) or model.forward(x))

    monkeypatch.setattr(Smd2Filter, "load", counting)
    metric, first, second = SwapMetrics(LIGHT), batch_of([(0, 1), (0, 2)]), batch_of([(0, 2)])
    metric.update(**first)
    assert sum(counts) == 3 + 2
    copies = copy.deepcopy(metric), pickle.loads(pickle.dumps(metric))
    metric.update(**second)
    assert sum(counts) == 3 + 2 + 1
    for other in copies:
        other.update(**second)
        assert floats(other.compute()) == floats(metric.compute())
    metric.reset()
    assert metric.summary()["value"].isna().all()


def test_in_a_collection_metrics_with_other_settings_stay_apart():
    parts = {
        "a": SwapMetrics({"found": "smd2"}),
        "b": SwapMetrics({"kept": "smd2"}, swap_faces="target"),
    }
    both, first, second = MetricCollection(parts), batch_of([(0, 1)]), batch_of([(1, 2)])
    both.update(**first | {"swap": first["target"]})
    both.update(**second)
    figures = floats(both.compute())
    assert figures["found"] != figures["kept"]


def test_the_batched_path_of_a_gpu_agrees(monkeypatch):
    batch = batch_of([(0, 1), (1, 2), (2, 0)])
    expected = floats(SwapMetrics(LIGHT)(**batch))
    monkeypatch.setattr(devices, "_UNBATCHED", ())
    assert floats(SwapMetrics(LIGHT)(**batch)) == pytest.approx(expected, rel=0.02)


def test_swaps_that_a_run_would_refuse_get_no_figure():
    batch = batch_of([(0, 1), (1, 2)])
    with pytest.warns(UserWarning, match="red and blue exchanged"):
        figures = SwapMetrics(LIGHT)(**batch | {"swap": batch["swap"].flip(1)})
    assert all(value.isnan() for value in figures.values())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda b: {"swap": 2 * b["swap"] - 1}, r"swap must lie in 0…1.*\(x \+ 1\) / 2"),
        (lambda b: {"source": 255 * b["source"]}, "source must lie in 0…1"),
        (lambda b: {"target": frame_of(0)}, "target must be a tensor"),
        (lambda b: {"target": b["target"][:1]}, "target has 1 images"),
        (lambda b: {"swap": b["swap"][..., :192]}, "aspect ratio"),
        (lambda b: {"source_identity": [1, 2]}, "or neither"),
        (lambda b: {"source_identity": "ab", "target_identity": [1, 2]}, "for each of the 2"),
    ],
)
def test_bad_batches(change, cause):
    batch = batch_of([(0, 1), (1, 2)])
    with pytest.raises(InputError, match=cause):
        SwapMetrics(LIGHT).update(**batch | change(batch))


def test_clip_metrics_are_refused():
    with pytest.raises(InputError, match="metric flicker: needs clips"):
        SwapMetrics({"flicker": "flicker"})


@pytest.mark.slow
def test_two_ranks_and_lightning(tmp_path):
    tests = Path(__file__).parents[1]
    command = sys.executable, tests / "support" / "two_ranks.py", tmp_path
    paths = os.environ | {"PYTHONPATH": str(tests)}
    done = subprocess.run(command, env=paths, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
