"""Self-blending, and tuning the norms alone."""

import cv2
import numpy as np
import pytest
import torch
from support.cli import hifibench as cli
from support.faces import folder_protocol, frame_of

import hifibench
from hifibench.detectors.backbones import classifier
from hifibench.detectors.blending import MILD, Blending, self_blend
from hifibench.detectors.masks import hull
from hifibench.faces.align import ARCFACE_112
from hifibench.faces.cascade import Cascade
from hifibench.faces.face import Face, FaceImage
from hifibench.training.recipe import load_recipe
from hifibench.weights.checkpoints import read_checkpoint

FACE = Face.around(np.array(ARCFACE_112) * 0.8 + (72, 32))
EVERYTHING = Blending(elastic=0.01, complexion=0.5, shading=0.1)
TRANSFORMER = "network={backbone: vit_tiny_patch16_224, size: 32, blocks: 2}"


def blend(blending, seed):
    real = FaceImage(frame_of(0, zoom=0.8), FACE)
    return np.array(self_blend(real, blending, np.random.default_rng(seed)), int)


@pytest.mark.parametrize("blending", [MILD, Blending(), EVERYTHING])
def test_a_self_blend_differs_from_its_real_only_on_the_face(blending):
    for seed in range(20):
        changed = np.abs(np.subtract(*blend(blending, seed))).max(axis=2)
        assert changed[:, :50].max() <= 1
        assert changed[70:100, 100:135].mean() > 1


def test_the_altered_copy_is_the_real_example_half_the_time():
    untouched = [(blend(Blending(), seed)[0] == frame_of(0, zoom=0.8)).all() for seed in range(60)]
    assert 20 < sum(untouched) < 40


def test_a_ratio_scales_the_change():
    whole, quarter = (np.subtract(*blend(Blending(ratios=[r]), 1)) for r in (1, 0.25))
    assert np.abs(whole).max() > 20
    assert np.abs(whole / 4 - quarter).max() <= 1


@pytest.mark.parametrize("key", sorted({*Blending.model_fields} - {"size", "outline", "ratios"}))
def test_each_strength_has_an_effect(key):
    weaker = EVERYTHING.model_copy(update={key: getattr(EVERYTHING, key) / 2})
    assert any((blend(weaker, seed) != blend(EVERYTHING, seed)).any() for seed in range(20))


def test_a_hull_holds_the_landmarks_and_turns_with_them():
    turn = cv2.getRotationMatrix2D((0, 0), 40, 2)
    turned = Face.around(cv2.transform(FACE.points[None], turn)[0])
    tops = []
    for seed in range(20):
        upright, tilted = (hull(face, np.random.default_rng(seed)) for face in (FACE, turned))
        assert all(cv2.pointPolygonTest(upright, point, True) > 5 for point in FACE.points.tolist())
        expected = cv2.transform(upright[None], turn)[0]
        np.testing.assert_allclose(np.sort(tilted, axis=0), np.sort(expected, axis=0), atol=0.01)
        tops.append(upright[:, 1].min())
    eyes = FACE.points[1, 0] - FACE.points[0, 0]
    assert np.ptp(tops) > eyes / 2  # some end at the brows, and some take in the forehead


def train(data, out, *changes, status=0):
    small = "set.dataset={kind: folder}", "pretrained=false", "batch_size=4", "precision=fp32"
    settings = (part for change in (*small, "steps=2", *changes) for part in ("--set", change))
    return cli(
        "train", "detector-tiny-norms", "--data", data, "--out", out, *settings, status=status
    )


@pytest.mark.parametrize(
    ("network", "tuned"),
    [
        (TRANSFORMER, ("norm", "head")),
        ("network={backbone: efficientnet-b0, size: 48, blocks: null}", ("_bn", "_fc")),
    ],
)
def test_only_norms_and_the_head_change(people, tmp_path, network, tuned):
    train(people, tmp_path, network, "weight_decay=0.1")
    header, after = read_checkpoint(tmp_path / "detector.safetensors", "detector")
    design = load_recipe("detector-tiny", [("network", header.settings)]).network
    torch.manual_seed(0)
    before = dict(classifier(design.backbone, design.size, False, design.blocks).named_parameters())
    changed = {name for name, value in before.items() if not value.equal(after[name])}
    assert changed == {name for name in before if any(part in name for part in tuned)}
    assert 0 < len(changed) < len(before)


def test_resuming_does_not_depend_on_a_landmarks_last_digit(people, tmp_path, monkeypatch):
    train(people, tmp_path / "out", TRANSFORMER)
    find, moved = Cascade.__call__, []

    def find_as_another_machine(*arguments):
        moved.append(rows := find(*arguments))
        rows[:, 5:15] += 0.01
        return rows

    monkeypatch.setenv("HIFIBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(Cascade, "__call__", find_as_another_machine)
    assert "Resuming" in train(people, tmp_path / "out", TRANSFORMER, "steps=3").err
    assert moved


def test_a_shortened_transformer_resumes_exactly_and_is_scored(people, tmp_path):
    for out, steps in (("resumed", 2), ("resumed", 4), ("unbroken", 4)):
        train(people, tmp_path / out, TRANSFORMER, f"steps={steps}")
    checkpoint = tmp_path / "resumed/detector.safetensors"
    assert checkpoint.read_bytes() == (tmp_path / "unbroken/detector.safetensors").read_bytes()
    names = read_checkpoint(checkpoint, "detector")[1]
    assert {name.split(".")[2] for name in names if ".blocks." in name} == {"0", "1"}
    protocol = folder_protocol(
        people,
        networks={"mine": {"kind": "trained-detector", "files": checkpoint}},
        metrics={"auc": {"kind": "auc", "network": "mine"}},
        methods={"floor": "copy-target"},
    )
    assert hifibench.run(protocol).value("floor", "auc") == 50


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (["network.backbone=resnet10t"], "blocks is for plain vision transformers"),
        ([TRANSFORMER, "network.blocks=13"], "has only 12 blocks"),
        (["fakes=methods"], "blending needs fakes=self-blended"),
        (["blending.ratios=[]"], "blending.ratios"),
    ],
)
def test_settings_that_cannot_apply_are_refused(people, tmp_path, changes, cause):
    assert cause in train(people, tmp_path, *changes, status=2).err


def test_the_full_recipe_names_clips_large_transformer():
    with torch.device("meta"):
        network = classifier(load_recipe("detector-norms").network.backbone, 224, pretrained=False)
    assert round(sum(parameter.numel() for parameter in network.parameters()) / 1e6) == 303
