"""RingNet's route, on a small TensorFlow 1 checkpoint with the same interface."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from parity import seeded
from support.graphs import export, linear
from support.seeded_weights import RINGNET_FILES, add_seeded, load_stored
from support.upstream import slices

from hifibench import InputError
from hifibench.networks.network import Network

SPEC = json.loads((seeded.HERE / "ringnet" / "expected.json").read_text())


def test_matches_tensorflow_also_from_several_threads():
    add_seeded("ringnet")
    forward, crops = load_stored("ringnet").forward, slices(SPEC["cases"])
    expected = np.array([case["output"] for case in SPEC["cases"]])
    np.testing.assert_allclose(forward(crops), expected, **SPEC["tolerance"])
    orders = [np.roll([0, 1, 2], turn) for turn in range(24)]
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(forward, (crops[order] for order in orders)))
    np.testing.assert_allclose(rows, expected[orders], **SPEC["tolerance"])


def test_takes_a_graph_converted_to_onnx(tmp_path):
    module, crops = linear((224, 224, 3), 159), slices(SPEC["cases"])
    path = export(module, tmp_path / "ringnet.onnx", (1, 224, 224, 3), free=())
    rows = load_stored("ringnet", files=path).forward(crops)
    path.unlink()
    np.testing.assert_allclose(rows, module(torch.from_numpy(crops) / 127.5 - 1), atol=1e-4)


@pytest.mark.parametrize("damaged", range(3))
def test_a_truncated_file_is_refused(damaged, tmp_path):
    files = [Path(shutil.copyfile(file, tmp_path / file.name)) for file in RINGNET_FILES]
    content = files[damaged].read_bytes()
    files[damaged].write_bytes(content[: len(content) // 2])
    with pytest.raises(InputError, match="not a whole checkpoint"):
        Network.named("ringnet").check(files)


def test_all_three_files_must_be_given_together(tmp_path):
    data, index, meta = RINGNET_FILES
    with pytest.raises(InputError, match=r"expected one \.index file"):
        Network.named("ringnet").check([data, meta])
    elsewhere = Path(shutil.copyfile(index, tmp_path / index.name))
    with pytest.raises(InputError, match="share one folder"):
        Network.named("ringnet").check([data, elsewhere, meta])


def test_names_the_extra_if_openvino_is_absent(monkeypatch):
    monkeypatch.setitem(sys.modules, "openvino", None)
    with pytest.raises(InputError, match=r"hifibench\[ringnet\]"):
        Network.named("ringnet").check(RINGNET_FILES)
