"""Each network gives its maker's numbers and crops, once added as a user would add it."""

import pickle

import numpy as np
import pytest
import torch
from facenet_pytorch import InceptionResnetV1, extract_face, fixed_image_standardization
from parity import seeded
from PIL import Image
from pytorch_fid import inception as fid
from support.cli import hifibench
from support.seeded_weights import add_seeded, load_stored
from support.upstream import assert_crops_match, assert_parity, picture, shots, slices

from hifibench.faces.align import QUALITY_CROP
from hifibench.networks.network import Network
from hifibench.weights.store import locate


@pytest.mark.parametrize(
    ("kind", "crop", "width"),
    [
        ("cosface", "cosface", 1024),
        ("arcface", "arcface", 512),
        ("curricularface", "arcface", 512),
        ("deep3d", "deep3d", 257),
        ("hopenet", None, 3),  # its crop starts from dlib's box: see test_crops.py
        ("inception", None, 2048),
    ],
)
def test_seeded_network_matches_upstream(kind, crop, width):
    add_seeded(kind)
    model = load_stored(kind)
    assert_parity(kind, model.forward)
    assert model.forward(model.crop(*next(shots()))[None].copy()).shape == (1, width)
    if crop:
        assert_crops_match(crop, model.crop)


def test_square_cosface_file_brings_the_arcface_crop(empty_weights, tmp_path):
    seeded.write("cosface-112", tmp_path / "square.pth")
    hifibench("weights", "add", "cosface", tmp_path / "square.pth")
    (tmp_path / "square.pth").unlink()
    model = load_stored("cosface")
    assert_parity("cosface-112", model.forward)
    assert_crops_match("arcface", model.crop)


def test_cosface_without_mirror_is_the_first_half():
    add_seeded("cosface")
    crops = slices(seeded.fixture("cosface")["cases"][:1])
    both, single = (load_stored("cosface", mirror=on).forward(crops) for on in (True, False))
    np.testing.assert_allclose(single, both[:, :512], atol=1e-6)  # in a batch of another size


def test_arcface_depth_follows_the_file(tmp_path):
    def in_r18(key):
        return not key.startswith("layer") or int(key.split(".")[1]) < 2

    recipes = seeded.fixture("arcface")["tensors"]
    tensors = {key: seeded.tensor(key, *recipe) for key, recipe in recipes.items() if in_r18(key)}
    torch.save(tensors, tmp_path / "r18.pth")
    _, module = Network.named("arcface").build([tmp_path / "r18.pth"])
    (tmp_path / "r18.pth").unlink()
    assert [len(module[1].get_submodule(f"layer{stage}")) for stage in "1234"] == [2, 2, 2, 2]
    assert module(torch.rand(1, 3, 112, 112)).shape == (1, 512)


def test_a_loss_can_differentiate_through_a_frozen_network():
    add_seeded("deep3d")
    network = Network.named("deep3d")
    _, module = network.build(locate(network))
    image = torch.rand(1, 3, 224, 224, requires_grad=True)
    module(image)[:, network.outputs["shape"]].sum().backward()
    assert image.grad.abs().sum() > 0
    assert not any(parameter.requires_grad for parameter in module.parameters())


def test_inception_resizes_as_pytorch_fid_does(monkeypatch):
    add_seeded("inception")
    monkeypatch.setattr(
        fid, "load_state_dict_from_url", lambda *_, **__: seeded.state_dict("inception")
    )
    model = load_stored("inception")
    crops = np.stack([model.crop(*shot) for shot in shots()])
    theirs = fid.InceptionV3().eval()(torch.from_numpy(crops).permute(0, 3, 1, 2) / 255)[0]
    assert model.crop == QUALITY_CROP
    np.testing.assert_allclose(model.forward(crops), theirs.flatten(1), rtol=0, atol=1e-4)


def test_facenet_matches_its_package(empty_weights, tmp_path):
    torch.manual_seed(0)
    theirs = InceptionResnetV1(classify=True, num_classes=10)  # the official file has classes too
    for layer in theirs.modules():
        if isinstance(layer, torch.nn.Conv2d):  # the default leaves the output deaf to the input
            torch.nn.init.kaiming_normal_(layer.weight)
    torch.save(theirs.state_dict(), tmp_path / "facenet.pt")
    hifibench("weights", "add", "facenet", tmp_path / "facenet.pt")
    (tmp_path / "facenet.pt").unlink()
    faces = torch.stack([extract_face(Image.fromarray(image), face.box) for image, face in shots()])
    theirs.classify = False
    expected = theirs.eval()(fixed_image_standardization(faces)).detach().numpy()
    model = load_stored("facenet")
    crops = np.stack([model.crop(*shot) for shot in shots()])
    np.testing.assert_array_equal(crops, faces.permute(0, 2, 3, 1))
    np.testing.assert_allclose(model.forward(crops), expected, rtol=0, atol=1e-5)
    assert np.abs(expected[0] - expected[1]).max() > 1e-3


def test_3ddfa_matches_upstream_with_its_real_weights(shared, empty_weights):
    files = "mb05_120x120.pth", "param_mean_std_62d_120x120.pkl"
    hifibench("weights", "add", "3ddfa", *(shared / "weights" / name for name in files))
    spec, network, model = (
        seeded.fixture("3ddfa-mb05"),
        Network.named("3ddfa"),
        load_stored("3ddfa"),
    )
    rows = model.forward(np.stack([picture(case["crop"]) for case in spec["cases"]]))
    raw = network.build(locate(network))[1].denormalise(torch.from_numpy(rows)).numpy()
    for row, values, case in zip(rows, raw, spec["cases"], strict=True):
        expected = case["expected"]
        assert np.abs(row[:62] - expected["normalised"]).max() <= spec["tolerance"]
        assert (np.abs(values - expected["denormalised"]) <= spec["tolerance_denormalised"]).all()
        angles = row[network.outputs["pose"]]
        assert np.abs(angles - expected["degrees"]).max() <= spec["tolerance_degrees"]


def test_wide_3ddfa_matches_upstream(empty_weights, tmp_path):
    seeded.write("3ddfa-mb1", tmp_path / "mb1.pth")
    statistics = {"mean": np.zeros(62, np.float32), "std": np.ones(62, np.float32)}
    (tmp_path / "statistics.pkl").write_bytes(pickle.dumps(statistics, protocol=3))
    hifibench("weights", "add", "3ddfa", tmp_path / "mb1.pth", tmp_path / "statistics.pkl")
    model = load_stored("3ddfa")
    assert_parity("3ddfa-mb1", lambda crops: model.forward(crops)[:, :62])
    assert_crops_match("3ddfa", model.crop)


def test_dlib_gives_dlibs_descriptor():
    image = (np.arange(150 * 150 * 3) * 7 % 251).astype(np.uint8).reshape(1, 150, 150, 3)
    expected = [-0.07972707, 0.10757455, 0.12260683, -0.04671611, -0.11658861, -0.07259744]
    rows = load_stored("dlib", centred=False).forward(image)
    assert rows.shape == (1, 128)
    np.testing.assert_allclose(rows[0, :6], expected, rtol=0, atol=1e-5)
