"""The readers of weight files that the project wrote itself, on damaged input."""

import io
import pickle
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hifibench import InputError
from hifibench.networks.architectures.dlib import load_dlib
from hifibench.weights.tensors import read_arrays, read_tensors

_module = io.BytesIO()
torch.save(torch.nn.Linear(2, 2), _module, _use_new_zipfile_serialization=False)
READERS = {
    "module": (partial(read_tensors, pickled_layers=True), _module.getvalue()),
    "arrays": (read_arrays, pickle.dumps({"mean": np.zeros(62, np.float32)}, protocol=2)),
    "dlib": (
        lambda path: load_dlib(path, torch.zeros(128)),
        b"con_4" + b"\x01\x02" * 5 + bytes(64),
    ),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", READERS)
@given(st.floats(0, 1), st.integers(0, 20), st.binary(max_size=4))
def test_damage_gives_a_result_or_an_input_error(tmp_path_factory, name, place, cut, noise):
    read, content = READERS[name]
    at, path = int(place * len(content)), tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_bytes(content[:at] + noise + content[at + cut :])
    try:
        read(path)
    except InputError as error:
        assert str(path) in str(error)
