"""SCRFD's decoding, on a seeded graph with det_10g's interface."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from parity import seeded
from skimage.data import astronaut
from support.cli import hifibench
from support.graphs import export, linear
from torch.nn import functional

from hifibench import InputError
from hifibench.faces.finder import Finder
from hifibench.weights.store import locate

# insightface 2.1's `RetinaFace.detect` on this graph: each face's box, then its points.
EXPECTED = json.loads(Path(__file__).with_name("scrfd.json").read_text())


class StandIn(torch.nn.Module):
    def forward(self, images):
        levels = []
        for stride in 8, 16, 32:
            weight = seeded.tensor(f"level{stride}", (30, 3, 1, 1), 0, 1)
            cells = functional.conv2d(functional.avg_pool2d(images, stride), weight)
            rows = cells.permute(0, 2, 3, 1).reshape(-1, 15)
            # Scores in the black margin would tie, and ties have no agreed order.
            levels.append(rows + torch.ones_like(rows).cumsum(0).sin())
        return (
            # Each stride's best few anchors pass the threshold.
            *((level[:, :1] - level[:, 0].topk(20).values.mean()).sigmoid() for level in levels),
            *(level[:, 1:5].abs() + 2 for level in levels),
            *(level[:, 5:] for level in levels),
        )


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    path = tmp_path_factory.mktemp("scrfd") / "det.onnx"
    return export(StandIn(), path, (1, 3, 128, 128), free=(2, 3))


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: f"{case['height']}x{case['width']}")
def test_decodes_as_insightface_does(case, graph, empty_weights):
    hifibench("weights", "add", "scrfd", graph)
    finder = Finder.named("scrfd", size=case["size"])
    faces = finder.load(locate(finder), "cpu")(astronaut()[: case["height"], : case["width"]])
    rows = [[*face.box, *face.points.ravel()] for face in faces]
    np.testing.assert_allclose(rows, case["faces"], rtol=0, atol=0.01)


@pytest.mark.parametrize("shape", [(100, 100, 3), (1, 2000, 3)])
def test_finds_nothing_below_the_threshold(shape, graph):
    find = Finder.named("scrfd", threshold=0.9999).load([graph], "cpu")
    assert find(np.full(shape, 128, np.uint8)) == []


class SmallInputOnly(StandIn):
    def forward(self, images):
        outputs = super().forward(images)
        small = torch.ones_like(images[0, 0, 0]).sum() == 128
        return (*(scores * small for scores in outputs[:3]), *outputs[3:])


def test_tries_a_small_input_if_the_usual_one_shows_no_face(graph, tmp_path):
    path = export(SmallInputOnly(), tmp_path / "det.onnx", (1, 3, 128, 128), free=(2, 3))
    found = Finder.named("scrfd").load([path], "cpu")(astronaut())
    expected = Finder.named("scrfd", size=128).load([graph], "cpu")(astronaut())
    assert found
    np.testing.assert_allclose([face.box for face in found], [face.box for face in expected])


def test_refuses_another_graph(tmp_path):
    path = export(linear((3, 128, 128), 4), tmp_path / "other.onnx", (1, 3, 128, 128))
    with pytest.raises(InputError, match="not SCRFD"):
        Finder.named("scrfd", size=128).check([path])
