"""Weight files load whole or are refused, and never run."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from hifibench import InputError
from hifibench.faces.finder import Finder
from hifibench.networks.network import Network
from hifibench.weights.tensors import load_strictly, read_tensors

KINDS = [
    *("cosface", "arcface", "curricularface", "buffalo", "facenet", "hopenet", "ringnet"),
    *("deep3d", "inception", "ffpp-xception", "dfdc-b7", "dfb-xception", "sbi", "scrfd"),
]


def small():
    return nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4))


def load(path, device="meta"):
    with torch.device(device):
        module = small()
    return load_strictly(module, read_tensors(path), path)


@pytest.fixture
def state():
    module = small()
    module(torch.rand(8, 3))  # so that the running statistics are not the defaults
    return module.state_dict()


@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize(
    "dress",
    [
        lambda state: state,
        lambda state: {key: value for key, value in state.items() if "num_batches" not in key},
        lambda state: {key: value.double() for key, value in state.items()},
        lambda state: {"model": {f"module.{key}": value for key, value in state.items()}},
        lambda state: {f"_orig_mod.module.{key}": value for key, value in state.items()},
        lambda state: {key.replace(".", "._orig_mod."): value for key, value in state.items()},
        lambda state: {"state_dict": state, "best": np.float64(0.1), "epoch": np.int64(3), 0: 1},
    ],
)
def test_usual_containers_load(dress, zipped, device, state, tmp_path):
    torch.save(dress(state), tmp_path / "w.pth", _use_new_zipfile_serialization=zipped)
    reference, inputs = small().eval(), torch.rand(2, 3)
    reference.load_state_dict(state)
    assert torch.equal(load(tmp_path / "w.pth", device)(inputs), reference(inputs))


def test_a_scalar_saved_by_numpy_1_loads(state, tmp_path):
    path = tmp_path / "w.pth"
    torch.save({"model": state, "best": np.float32(1)}, path, _use_new_zipfile_serialization=False)
    assert b"numpy._core." in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"numpy._core.", b"numpy.core."))
    assert torch.equal(load(path)[0].weight, state["0.weight"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"0.bias": None}, "lacks 0.bias"),
        ({"extra": torch.zeros(1)}, "unexpected extra"),
        ({"0.bias": torch.zeros(5)}, r"wrongly shaped 0.bias \(5,\) for \(4,\)"),
        ({"0.bias": torch.zeros(4, dtype=torch.int8)}, "wrongly typed 0.bias"),
        ({"0.bias": torch.full((4,), torch.nan)}, "non-finite values in 0.bias"),
        ({"0.bias": torch.zeros(4, device="meta")}, "lacks 0.bias"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(change, message, state, tmp_path):
    torch.save({**state, **change}, tmp_path / "w.pth")
    with pytest.raises(InputError, match=message):
        load(tmp_path / "w.pth")


@pytest.mark.parametrize("form", ["zip", "old", "safetensors"])
def test_a_file_cut_anywhere_is_refused(form, state, tmp_path):
    path = tmp_path / f"w.{form}"
    if form == "safetensors":
        save_file(state, path)
    else:
        torch.save(state, path, _use_new_zipfile_serialization=form == "zip")
    load(path)
    content = path.read_bytes()
    for length in range(0, len(content), 7):
        path.write_bytes(content[:length])
        with pytest.raises(InputError):
            load(path)


def test_a_checkpoint_cannot_run_code(state, tmp_path):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"model": state, "extra": Toucher()}, tmp_path / "w.pth")
    with pytest.raises(InputError, match="pickled Python object"):
        load(tmp_path / "w.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("zipped", [True, False])
def test_a_pickled_model_is_named(tmp_path, zipped):
    model = {"model": nn.DataParallel(small())}
    torch.save(model, tmp_path / "w.tar", _use_new_zipfile_serialization=zipped)
    with pytest.raises(InputError, match=r"pickled Python object.*DataParallel.*state_dict"):
        load(tmp_path / "w.tar")


@pytest.mark.parametrize("kind", KINDS)
def test_every_network_refuses_what_is_not_its_own(kind, state, tmp_path):
    (tmp_path / "noise.onnx").write_bytes(np.random.default_rng(0).bytes(2000))
    (tmp_path / "text.pth").write_text("access denied")
    torch.save(state, tmp_path / "other.pth")
    torch.save([1, 2], tmp_path / "list.pth", _use_new_zipfile_serialization=False)
    with zipfile.ZipFile(tmp_path / "archive.zip", "w") as archive:
        archive.write(tmp_path / "other.pth", "other.pth")
    part = (Finder if kind == "scrfd" else Network).named(kind)
    files = sorted(tmp_path.iterdir())
    for given in [], files, *([file] for file in files):
        with pytest.raises(InputError):
            part.check(given)
