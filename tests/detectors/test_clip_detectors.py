"""Effort and GenD give what their makers' code gives, on a small tower with seeded weights."""

import json

import numpy as np
import pytest
import torch
from parity import seeded
from safetensors.torch import save_file
from support.cli import hifibench
from support.seeded_weights import load_stored
from support.upstream import assert_parity, shots, slices

from hifibench import InputError
from hifibench.detectors.dfb_xception import DFB_CROP
from hifibench.detectors.gend import GenDCrop
from hifibench.faces.batch import FaceBatch
from hifibench.faces.device_crops import cut_batch
from hifibench.faces.face import Face
from hifibench.networks.network import Network


def written(kind, folder):
    seeded.write(kind, folder / f"{kind}.pth")
    return folder / f"{kind}.pth"


@pytest.mark.parametrize("kind", ["effort", "gend"])
def test_seeded_detector_matches_upstream(kind, tmp_path, empty_weights):
    hifibench("weights", "add", kind, path := written(kind, tmp_path))
    assert_parity(kind, lambda crops: load_stored(kind).forward(crops)[:, :1])
    image = torch.rand(1, 3, 224, 224, requires_grad=True)
    Network.named(kind).build([path])[1](image)[0, 1].backward()
    assert image.grad.abs().sum() > 0


def test_effort_shrinks_deepfakebenchs_crop_as_upstream_does(tmp_path):
    model = load_stored("effort", files=written("effort", tmp_path))
    case = seeded.fixture("effort")["resized"]
    assert model.crop == DFB_CROP
    # Upstream rounds the resized crop to whole grey levels.
    assert model.forward(slices([case]))[0, 0] == pytest.approx(case["expected"], abs=3e-4)


def test_gend_matches_upstream_from_the_frame(tmp_path):
    model = load_stored("gend", files=written("gend", tmp_path))
    for case in seeded.fixture("gend")["faces"]:  # upright, in a corner, with a stray landmark
        pixels, face = list(shots())[case["shot"]]
        crop = model.crop(pixels, Face(face.box, np.array(case["landmarks"])))
        assert model.forward(crop[None])[0, 0] == pytest.approx(case["expected"], abs=1e-4)


def test_gend_cuts_faces_of_different_sizes_in_one_batch():
    pixels, face = next(shots())
    faces = [Face(face.box * scale, face.points * scale) for scale in (0.5, 1, 2.2)]
    steps = GenDCrop().steps(FaceBatch.of(faces, (512, 512)))
    crops = cut_batch(torch.tensor(pixels)[None], np.zeros(3, int), steps).numpy().astype(int)
    assert np.abs(crops - [GenDCrop()(pixels, face) for face in faces]).max() <= 2


def test_gend_takes_its_head_from_its_configuration(tmp_path):
    files = [tmp_path / "config.json", tmp_path / "model.safetensors"]
    save_file(seeded.state_dict("gend"), files[1])

    def forward(head):
        files[0].write_text(json.dumps({"head": head}))
        return lambda crops: load_stored("gend", files=files).forward(crops)[:, :1]

    assert_parity("gend", forward("LinearNorm"))
    with pytest.raises(AssertionError):
        assert_parity("gend", forward("linear"))
    with pytest.raises(InputError, match="unknown head"):
        assert_parity("gend", forward("other"))


def test_effort_takes_what_older_transformers_saved(tmp_path):
    tensors = {k: v for k, v in seeded.state_dict("effort").items() if not k.endswith("_r")}
    tensors["backbone.embeddings.position_ids"] = torch.arange(257)[None]
    torch.save({"state_dict": tensors}, tmp_path / "old.pth")
    model = load_stored("effort", files=tmp_path / "old.pth")
    assert_parity("effort", lambda crops: model.forward(crops)[:, :1])


@pytest.mark.parametrize(
    ("kind", "saved", "without"),
    [
        ("effort", "effort", "1.self_attn.v_proj.S_residual"),
        ("effort", "effort", "head."),
        ("effort", "effort", "layers.0."),
        ("gend", "gend", "k_proj.bias"),
        ("gend", "effort", "nothing"),
        ("effort", "gend", "nothing"),
    ],
)
def test_other_or_partial_weights_are_refused(kind, saved, without, tmp_path):
    tensors = {k: v for k, v in seeded.state_dict(saved).items() if without not in k}
    torch.save(tensors, tmp_path / "weights.pth")
    with pytest.raises(InputError, match="not this network's weights"):
        load_stored(kind, files=tmp_path / "weights.pth")
