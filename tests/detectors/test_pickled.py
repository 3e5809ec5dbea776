"""FaceForensics++'s files: whole modules in torch's old format, read without running them."""

import pickle
import sys
from pathlib import Path
from types import ModuleType

import pytest
import torch
from parity import seeded
from support.cli import hifibench
from support.seeded_weights import load_stored
from support.upstream import assert_parity
from torch import nn

from hifibench import InputError
from hifibench.networks.network import Network
from hifibench.weights.tensors import read_tensors


class TransferModel(nn.Module):
    pass


def _get_thnn_function_backend():
    raise AssertionError("the file's code ran")


class Calls:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


def save_as_in_2019(module, path):
    """With CUDA storages, embedded source, and names that cannot be imported when it is read."""
    with pytest.MonkeyPatch.context() as patch:
        for home, member in [
            ("network.models", TransferModel),
            ("torch.nn.backends.thnn", _get_thnn_function_backend),
        ]:
            stand_in = ModuleType(home)
            setattr(stand_in, member.__name__, member)
            patch.setitem(sys.modules, home, stand_in)
            patch.setattr(member, "__module__", home)
        patch.setitem(sys.modules, "network", ModuleType("network"))
        patch.setattr(torch.serialization, "location_tag", lambda _: "cuda:0")
        patch.setattr(  # from Python 3.13, a class that has changed modules has no source
            torch.serialization,
            "get_source_lines_and_file",
            lambda kind: ([f"class {kind.__name__}(nn.Module):\n", "    pass\n"], 1, "models.py"),
        )
        for layer in module.modules():
            layer._backend = Calls(_get_thnn_function_backend)
        torch.save(module, path, _use_new_zipfile_serialization=False)
    return path


def holding(tensors):
    """A tree of modules whose state is these tensors."""
    root = TransferModel()
    for key, tensor in tensors.items():
        *names, leaf = key.split(".")
        layer = root
        for name in names:
            if not hasattr(layer, name):
                layer.add_module(name, nn.Sequential())
            layer = getattr(layer, name)
        if leaf in ("weight", "bias"):
            layer.register_parameter(leaf, nn.Parameter(tensor))
        else:
            layer.register_buffer(leaf, tensor)
    return root


@pytest.mark.parametrize("head", ["last_linear.", "last_linear.1."], ids=["plain", "dropout"])
def test_a_pickled_xception_matches_upstream(head, empty_weights, tmp_path):
    state = seeded.state_dict("ffpp-xception")
    tensors = {key.replace("last_linear.", head): tensor for key, tensor in state.items()}
    path = save_as_in_2019(holding(tensors), tmp_path / "all_c23.p")
    content = path.read_bytes()
    for mark in b"cuda:0", b"class TransferModel", b"network.models", b"backends.thnn":
        assert mark in content
    hifibench("weights", "add", "ffpp-xception", path)
    path.unlink()
    model = load_stored("ffpp-xception")
    assert_parity("ffpp-xception", lambda crops: model.forward(crops)[:, :1])
    assert "network" not in sys.modules


def test_views_of_one_storage_keep_their_values(tmp_path):
    values = torch.arange(24.0)
    module = holding({"a.weight": values[4:16].view(3, 4).T, "a.b.count": values[::5]})
    module.convolution = nn.Conv2d(1, 2, 3, bias=False)
    found = read_tensors(save_as_in_2019(module, tmp_path / "module.p"), pickled_layers=True)
    torch.testing.assert_close(found, dict(module.state_dict()), rtol=0, atol=0)


@pytest.mark.parametrize("place", ["module", "header"])
def test_a_foreign_callable_is_refused_and_does_not_run(place, tmp_path):
    path, mark = tmp_path / "all_c23.p", tmp_path / "ran"
    call = Calls(eval, f"open({str(mark)!r}, 'w').close()")
    if place == "module":
        module = holding({"weight": torch.zeros(1)})
        module.extra = call
        save_as_in_2019(module, path)
    else:
        magic = torch.serialization.MAGIC_NUMBER
        path.write_bytes(pickle.dumps(magic, protocol=2) + pickle.dumps(call, protocol=2))
    refusal = hifibench("weights", "add", "ffpp-xception", path, status=2)
    assert "eval), which cannot be loaded without running code" in " ".join(refusal.err.split())
    assert not mark.exists()
    pickle.loads(pickle.dumps(call))
    assert mark.exists()  # so an ordinary unpickler would have run it


def test_a_file_cut_anywhere_is_refused(tmp_path):
    path = save_as_in_2019(holding({"a.weight": torch.ones(40)}), tmp_path / "module.p")
    content = path.read_bytes()
    for length in range(len(content) - 1, 0, -37):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match=r"not a whole file|pickled Python object"):
            read_tensors(path, pickled_layers=True)


def test_the_model_for_whole_frames_is_refused():
    with pytest.raises(InputError, match="for whole frames"):
        Network.named("ffpp-xception").check([Path("full_c23.p")])
