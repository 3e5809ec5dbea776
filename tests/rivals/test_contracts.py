"""Each contract, against what insightface and FaceFusion make with the same graphs."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import swappers
from support.swappers import MODELS, SOURCE_POINTS, TARGET_POINTS, sampled, scene

from hifibench import InputError
from hifibench.core.documents import merge
from hifibench.faces.face import Face, FaceImage
from hifibench.media.failures import Unreadable
from hifibench.methods.contracts import known_models
from hifibench.methods.method import Method
from hifibench.networks.network import Network
from hifibench.weights.sessions import Session

# `buffalo` and `inswapper_128` are from insightface 2.1's `ArcFaceONNX.get` and `INSwapper.get`,
# and the others from FaceFusion 3.8.1's `swap_face`, with its default mask and weight.
UPSTREAM = json.loads(Path(__file__).with_name("upstream.json").read_text())
SOURCE = FaceImage(scene(4), Face.around(SOURCE_POINTS))
TARGET = FaceImage(scene(5), Face.around(TARGET_POINTS))


def load(path, **settings):
    return Method.named("onnx-swapper", path=path, **settings).load("cpu")


def gap(name, path, **settings):
    made = sampled(load(path, **settings)(SOURCE, TARGET, 0))
    return np.abs(np.subtract(made, UPSTREAM[name])).max()


def declared(models, name, **changes):
    """A known model's settings, spelt out."""
    known = known_models()[name]
    settings = {"contract": merge(known.contract.model_dump(exclude_none=True), changes)}
    if known.contract.embedding:
        settings["recogniser"] = {"kind": "buffalo"}
    if known.converter:
        settings["converter"] = models / known.converter
    return settings


def test_every_known_model_is_tested():
    assert known_models().keys() == set(MODELS)


@pytest.mark.parametrize("name", MODELS)
def test_a_known_model_gives_its_makers_pixels(name, models):
    assert gap(name, models / f"{name}.onnx") <= 1


def test_buffalo_gives_insightfaces_embedding(models):
    model = Network.named("buffalo").load([models / "arcface_w600k_r50.onnx"], "cpu")
    (row,) = model.forward(model.crop(SOURCE.pixels, SOURCE.face)[None])
    np.testing.assert_allclose(row[::16], UPSTREAM["buffalo"], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("inswapper_128", {"embedding": {"normalise": False}}),
        ("inswapper_128", {"embedding": {"conversion": "none"}}),
        ("inswapper_128", {"target": {"channels": "bgr"}}),
        ("inswapper_128", {"target": {"normalisation": "signed"}}),
        ("inswapper_128", {"output": "signed"}),
        ("inswapper_128", {"border": "edge"}),
        ("inswapper_128", {"mask": "facefusion"}),
        ("ghost_1_256", {"embedding": {"normalise": True}}),
        ("hyperswap_1a_256", {"embedding": {"normalise": False}}),
        ("blendswap_256", {"target": {"crop": "arcface"}}),
        ("blendswap_256", {"source": {"crop": "ffhq"}}),
        ("uniface_256", {"source": {"channels": "bgr"}}),
        ("uniface_256", {"source": {"normalisation": "signed"}}),
    ],
)
def test_the_stand_ins_reveal_a_wrong_contract(name, change, models):
    path = models / f"{name}.onnx"
    assert gap(name, path, **declared(models, name)) <= 1
    assert gap(name, path, **declared(models, name, **change)) > 4


def test_a_source_is_encoded_once(models, monkeypatch):
    swap, rows, calls = load(models / "ghost_1_256.onnx"), Session.rows, []
    monkeypatch.setattr(Session, "rows", lambda s, batch: calls.append(s.path) or rows(s, batch))
    made = [swap(source.copy(), TARGET, 0) for source in (SOURCE, TARGET, SOURCE, TARGET)]
    assert [path.stem for path in calls] == ["arcface_w600k_r50", "crossface_ghost"] * 2
    assert (made[0] == made[2]).all() and (made[0] != made[1]).any()


def own_graph(path, mask):
    """Takes and gives height × width × BGR in 0…255, and paints its crop blue."""
    steps = [
        ("Mul", "face zero", "black"),
        ("Add", "black blue", "output"),
        ("Identity", "weights", "mask"),
    ]
    constants = {"zero": np.float32(0), "blue": np.float32([200, 0, 0]), "weights": mask}
    inputs = {"who": [1, 3, 16, 16], "face": [1, 32, 32, 3]}
    return swappers.write_graph(path, inputs, steps, constants, ("output", "mask"))


OWN = {
    "target": {"name": "face", "crop": "ffhq", "size": 32, "normalisation": "raw"}
    | {"channels": "bgr", "layout": "nhwc"},
    "source": {"name": "who", "crop": "box", "size": 16, "normalisation": "unit"},
    "output": "raw",
}


@pytest.mark.parametrize(("mask", "weight"), [("fade", 1), ("output", 0.25)])
def test_a_graph_with_its_own_names_layout_and_mask(mask, weight, tmp_path):
    path = own_graph(tmp_path / "a.onnx", np.full((1, 1, 32, 32), 0.25, np.float32))
    made = load(path, contract=OWN | {"mask": mask})(SOURCE, TARGET, 0)
    expected = weight * np.array([0, 0, 200]) + (1 - weight) * TARGET.pixels[101, 63]
    np.testing.assert_allclose(made[101, 63], expected, atol=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"output": "unit"}, "runs from 0 to 200"),
        ({"mask": "output"}, "needs a second output of one 32×32 channel"),
        ({"source": {"name": "source"}}, r"expected the inputs face and source, not who \[1, 3"),
        ({"target": {"size": 64}}, r"fails on input of shape \(1, 64, 64, 3\)"),
    ],
)
def test_a_graph_that_breaks_its_contract_is_refused(change, message, tmp_path):
    path = own_graph(tmp_path / "a.onnx", np.ones(3, np.float32))
    with pytest.raises(InputError, match=message):
        load(path, contract=merge(OWN, change))(SOURCE, TARGET, 0)


def test_pixels_that_are_not_finite_fail_their_pair(tmp_path):
    path = swappers.swapper(tmp_path / "blendswap_256.onnx", 256, 112, level=np.nan)
    with pytest.raises(Unreadable, match="not finite"):
        load(path)(SOURCE, TARGET, 0)
