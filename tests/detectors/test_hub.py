"""A Transformers classifier scores as its own pipeline does, or is refused."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import torch
import yaml
from PIL import Image
from safetensors.torch import load_file, save_file
from support.classifiers import save_classifier
from support.faces import folder_protocol
from support.seeded_weights import load_stored
from support.upstream import shots
from transformers import pipeline

import hifibench
from hifibench import InputError
from hifibench.cache.store import Cache
from hifibench.networks.network import Network
from hifibench.weights.fetch import obtain
from hifibench.weights.store import fingerprint

SHOTS = list(shots())


def scores(folder, **settings):
    model = load_stored("hub-detector", model=folder, **settings)
    return model.forward(np.stack([model.crop(*shot) for shot in SHOTS]))[:, 0]


def piped(folder, labels, images=None):
    images = images or [Image.fromarray(pixels) for pixels, _ in SHOTS]
    answers = pipeline("image-classification", str(folder), device="cpu")(images)
    return np.array([sum(a["score"] for a in each if a["label"] in labels) for each in answers])


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def signed(**settings):
    with Cache() as cache:
        return fingerprint(Network.named("hub-detector", **settings), cache)


@pytest.fixture
def folder(tmp_path):
    return save_classifier(tmp_path / "model", ["Fake", "Real"])


@pytest.mark.parametrize(
    ("labels", "fake", "settings"),
    [
        (["Fake", "Real"], ["Fake"], {}),
        (["Realism", "Deepfake"], ["Deepfake"], {"shard": "8KB"}),
        (["AI-generated", "human"], ["AI-generated"], {"design": "ConvNext"}),
        (["not_fake", "FakeFace"], ["FakeFace"], {"design": "MobileViT"}),
        (["Artificial", "Real", "Deepfake"], ["Artificial", "Deepfake"], {}),
        (["fake"], ["fake"], {}),
        (["real", "fake"], ["fake"], {"problem_type": "multi_label_classification"}),
    ],
)
def test_the_score_is_the_pipelines(labels, fake, settings, tmp_path):
    expected = piped(save_classifier(tmp_path, labels, **settings), fake)
    assert np.ptp(expected) > 1e-4 and np.abs(expected - 0.5).max() > 1e-3
    np.testing.assert_allclose(scores(tmp_path, crop="frame"), expected, atol=1e-5)


def test_a_single_logit_named_real_is_turned_round(tmp_path):
    expected = 1 - piped(save_classifier(tmp_path, ["real"]), ["real"])
    np.testing.assert_allclose(scores(tmp_path, crop="frame"), expected, atol=1e-5)


def test_the_default_crop_is_a_box_at_its_own_size(folder):
    pixels, face = SHOTS[0]
    centre, half = (face.box[:2] + face.box[2:]) / 2, (face.box[2:] - face.box[:2]).mean() * 0.65
    box = Image.fromarray(pixels).crop([*map(int, centre - half), *map(int, centre + half)])
    assert scores(folder)[0] == pytest.approx(piped(folder, ["Fake"], [box])[0], abs=1e-5)
    assert abs(scores(folder, crop="arcface", size=112)[0] - scores(folder)[0]) > 1e-3


def test_gradients_reach_the_pixels(folder):
    network, image = Network.named("hub-detector", files=folder), torch.rand(1, 3, 32, 32)
    network.build(obtain(network))[1](image.requires_grad_())[0, 1].backward()
    assert image.grad.abs().sum() > 0


@pytest.mark.parametrize(
    "labels",
    [
        ["LABEL_0", "LABEL_1"],
        ["LABEL_0"],
        ["0", "1"],
        ["fake", "deepfake"],
        ["real", "fake", "unsure"],
        ["human-generated", "ai-generated"],
        ["real", "fake or not"],
    ],
)
def test_unclear_labels_are_refused(labels, folder):
    edit(folder / "config.json", id2label=dict(enumerate(labels)))
    with pytest.raises(InputError, match=rf"{labels[0]}.*`fake_labels`"):
        scores(folder)


def test_fake_labels_name_the_class(tmp_path):
    expected = piped(save_classifier(tmp_path, ["0", "1"]), ["0"])
    np.testing.assert_allclose(scores(tmp_path, crop="frame", fake_labels=0), expected, atol=1e-5)
    with pytest.raises(InputError, match="unknown label 'fake'"):
        scores(tmp_path, fake_labels="fake")


@pytest.mark.parametrize(
    ("file", "changes", "message"),
    [
        ("config", {"auto_map": {"AutoModel": "own.Model"}}, "never run"),
        ("preprocessor_config", {"auto_map": {"AutoImageProcessor": "own.Own"}}, "never run"),
        ("config", {"architectures": ["ViTModel"]}, "no classifier"),
        ("config", {"problem_type": "regression"}, "no one probability"),
        ("config", {"num_labels": 3}, "as many classes"),
        ("config", {"num_hidden_layers": 2}, "lacks"),
        ("config", {"qkv_bias": False}, "has unexpected"),
        ("config", {"id2label": {0: "fake", 1: "real", 2: "ai"}}, "wrongly shaped"),
        ("preprocessor_config", {"do_resize": False}, "needs a `size`"),
        ("preprocessor_config", {"size": 48}, "cannot use it"),
    ],
)
def test_a_model_that_is_not_whole_and_plain_is_refused(file, changes, message, folder):
    edit(folder / f"{file}.json", **changes)
    with pytest.raises(InputError, match=message):
        scores(folder)


def test_a_configuration_cannot_choose_kernels(folder):
    expected = scores(folder)
    edit(folder / "config.json", attn_implementation="own", _attn_implementation_internal="own")
    np.testing.assert_array_equal(scores(folder), expected)


def test_a_pickle_is_read_only_if_it_holds_plain_tensors(folder):
    expected, tensors = scores(folder), load_file(folder / "model.safetensors")
    torch.save(tensors, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    np.testing.assert_array_equal(scores(folder), expected)
    torch.save(torch.nn.Linear(1, 1), folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="pickled Python object"):
        scores(folder)
    (folder / "pytorch_model.bin").unlink()
    with pytest.raises(InputError, match=r"has no model\.safetensors"):
        scores(folder)


def test_the_signature_goes_by_content(folder, tmp_path):
    first, copy = signed(model=folder), shutil.copytree(folder, tmp_path / "copy")
    (copy / "README.md").write_text("A model card.")
    assert signed(model=copy) == signed(files=folder) == first != signed(model=folder, scale=2)
    edit(copy / "preprocessor_config.json", image_mean=[0, 0, 0])
    assert signed(model=copy) != first
    tensors = load_file(folder / "model.safetensors")
    save_file({key: tensor + 1 for key, tensor in tensors.items()}, folder / "model.safetensors")
    assert signed(model=folder) != first


def test_a_hub_model_is_downloaded_once(folder, tmp_path, monkeypatch):
    home, asked = tmp_path / "hub" / "models--someone--model", []

    def download(name, file, revision):
        asked.append(file)
        (home / "refs").mkdir(parents=True, exist_ok=True)
        (home / "refs" / revision).write_text("a" * 40)
        (snapshot := home / "snapshots" / ("a" * 40)).mkdir(parents=True, exist_ok=True)
        return shutil.copy(folder / file, snapshot)

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(home.parent))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    settings = {"model": "someone/model", "revision": "v2"}
    with pytest.raises(InputError, match="unknown label"):
        obtain(Network.named("hub-detector", fake_labels="cat", **settings))
    assert asked == ["config.json"]
    for _ in range(2):
        obtain(Network.named("hub-detector", **settings))
    assert asked.count("model.safetensors") == 1
    assert signed(**settings) == signed(model=folder)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "absent"}, "no such folder"),
        ({"model": "absent", "revision": "v1"}, "`revision` is for"),
        ({"model": "absent", "files": "absent"}, "either `model` or `files`"),
        ({"model": "absent", "crop": "arcface"}, "size: this key is required"),
    ],
)
def test_bad_settings_are_named(settings, message, people):
    protocol = folder_protocol(people, metrics={"auc": {"kind": "auc", "network": "mine"}})
    protocol["networks"] = {"mine": {"kind": "hub-detector", **settings}}
    with pytest.raises(InputError, match=message):
        hifibench.run(protocol | {"methods": {"floor": {"kind": "copy-target"}}})


def test_a_protocol_finds_the_folder_beside_it_and_reruns_without_torch(people, tmp_path):
    save_classifier(tmp_path / "models" / "mine", ["Real", "Fake"])
    protocol = folder_protocol(people, metrics={"auc": {"kind": "auc", "network": "mine"}}) | {
        "networks": {"mine": {"kind": "hub-detector", "model": "models/mine"}},
        "methods": {"floor": {"kind": "copy-target"}},
    }
    path = Path(tmp_path, "protocol.yaml")
    path.write_text(yaml.safe_dump(json.loads(json.dumps(protocol, default=str))))
    assert hifibench.run(path).value("floor", "auc") == 50
    again = "import sys, hifibench; hifibench.run(sys.argv[1]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", again, path], check=True)
