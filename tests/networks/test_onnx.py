"""Recognisers that come as ONNX files: insightface's, and those that a user declares."""

import cv2
import numpy as np
import onnx
import pytest
import torch
from support.cli import hifibench
from support.faces import folder_protocol
from support.graphs import export, linear
from support.seeded_weights import load_stored
from support.upstream import assert_crops_match, shots
from torchvision.transforms.functional import normalize

from hifibench import InputError, run
from hifibench.core.settings import validate
from hifibench.faces.align import ARCFACE_112
from hifibench.networks.network import Network

CROPS = np.random.default_rng(0).integers(0, 256, (3, 16, 12, 3), np.uint8)
IMAGES = torch.from_numpy(CROPS).permute(0, 3, 1, 2).float()
IMAGENET = normalize(IMAGES / 255, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


def declare(**settings):
    usual = {"files": "mine.onnx", "crop": "box", "size": [12, 16], "normalisation": "signed"}
    return validate(Network, {"kind": "onnx-recogniser", **usual, **settings}, "mine.yaml")


def test_buffalo_feeds_its_graph_as_insightface_does(empty_weights, tmp_path):
    module = torch.nn.Sequential(torch.nn.AvgPool2d(8), linear((3, 14, 14), 512))
    hifibench("weights", "add", "buffalo", export(module, tmp_path / "w.onnx", (1, 3, 112, 112)))
    model = load_stored("buffalo")
    crops = [model.crop(*shot) for shot in shots()]
    blob = cv2.dnn.blobFromImages(crops, 1 / 127.5, (112, 112), (127.5,) * 3)
    expected = module(torch.from_numpy(blob))
    np.testing.assert_allclose(model.forward(np.stack(crops)), expected, rtol=0, atol=1e-5)
    assert_crops_match("arcface", model.crop)


def test_buffalo_refuses_another_recogniser(tmp_path):
    path = export(linear((3, 112, 112), 8), tmp_path / "w.onnx", (1, 3, 112, 112))
    with pytest.raises(InputError, match="512 values, not 8"):
        Network.named("buffalo").check([path])


@pytest.mark.parametrize("free", [(0,), ()], ids=["any batch", "batch of one"])
@pytest.mark.parametrize(
    ("settings", "fed"),
    [
        ({"normalisation": "raw"}, IMAGES),
        ({"normalisation": "unit"}, IMAGES / 255),
        ({"normalisation": "signed", "layout": "nhwc"}, IMAGES.permute(0, 2, 3, 1) / 127.5 - 1),
        ({"normalisation": "imagenet"}, IMAGENET),
        ({"normalisation": "imagenet", "channels": "bgr"}, IMAGENET.flip(1)),
        ({"normalisation": {"mean": 100, "deviation": [2, 2, 2]}}, (IMAGES - 100) / 2),
    ],
)
def test_a_declared_recogniser_is_fed_as_declared(settings, fed, free, tmp_path):
    module = linear(fed.shape[1:], 8)
    path = export(module, tmp_path / "mine.onnx", fed[:1].shape, free)
    rows = declare(files=path, **settings).load([path], "cpu").forward(CROPS)
    np.testing.assert_allclose(rows, module(fed), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("settings", [{"crop": "arcface"}, {"crop": None, "template": ARCFACE_112}])
def test_a_declared_template_gives_upstreams_crop(settings):
    assert_crops_match("arcface", declare(size=112, **settings).cutter())


def test_declared_box_and_frame_take_what_they_say():
    pixels, face = next(shots())
    np.testing.assert_array_equal(declare(crop="frame", size=512).cutter()(pixels, face), pixels)
    face = type(face)(np.array([110.0, 90, 190, 210]), face.points)
    crop = declare(scale=2, size=200).cutter()
    np.testing.assert_array_equal(crop(pixels, face), pixels[50:250, 50:250])
    assert {crop} == {declare(scale=2, size=200, normalisation="raw").cutter()}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"crop": None}, "needs either"),
        ({"template": ARCFACE_112}, "needs either"),
        ({"crop": "arcface"}, "is square"),
        ({"crop": None, "template": (np.array(ARCFACE_112) / 112).tolist()}, "crop's pixels"),
        ({"crop": "frame", "scale": 2}, "`crop: box` only"),
        ({"normalisation": "imagent"}, "did you mean 'imagenet'"),
        ({"normalisation": {"mean": 0, "deviation": 0}}, "greater than 0"),
    ],
)
def test_a_faulty_declaration_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        declare(**settings)


class Pooled(torch.nn.Module):
    def forward(self, images):
        return images.mean(dim=0).flatten()


@pytest.mark.parametrize(
    ("module", "size", "message"),
    [
        (linear((3, 16, 12), 8), 16, "fails on input of shape"),
        (linear((3, 16, 12), 2), [12, 16], "not an embedding"),
        (Pooled(), [12, 16], "for each image"),
    ],
)
def test_a_graph_that_belies_its_declaration_is_refused(module, size, message, tmp_path):
    path = export(module, tmp_path / "mine.onnx", (1, 3, 16, 12))
    with pytest.raises(InputError, match=message):
        declare(size=size).check([path])


def with_external_data(folder, gain):
    folder.mkdir(exist_ok=True)
    module = linear((3, 16, 12), 8)
    module[1].weight.add_(gain * module[1].weight.flip(0))
    model = onnx.load(export(module, folder / "m.onnx", (1, 3, 16, 12)))
    (folder / "m.data").unlink(missing_ok=True)
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, location="m.data")
    return folder / "m.onnx"


def test_external_data_is_found_beside_its_graph_and_signed(people, tmp_path, monkeypatch):
    def figure(graph):
        metrics = {"m": {"kind": "id_similarity", "network": "mine"}}
        protocol = folder_protocol(people, metrics=metrics, methods={"floor": "copy-target"})
        summary = run(protocol | {"networks": {"mine": declare(files=graph)}}).summary
        return summary.at[0, "value"], summary.at[0, "signature"]

    graph, other = with_external_data(tmp_path / "a", 0), with_external_data(tmp_path / "b", 5)
    with monkeypatch.context() as patch:
        patch.chdir(other.parent)  # where other data lies under the same name
        first = figure(graph)
    onnx.save(onnx.load(graph), tmp_path / "whole.onnx")
    assert figure(tmp_path / "whole.onnx")[0] == first[0]
    assert not set(figure(with_external_data(tmp_path / "a", 1))) & set(first)
    (tmp_path / "a/m.data").unlink()
    with pytest.raises(InputError, match=r"m\.data, is not beside it"):
        figure(graph)
