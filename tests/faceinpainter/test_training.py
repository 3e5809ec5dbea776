"""Training, swapping and scoring, by the commands that users call."""

import shutil
import subprocess

import numpy as np
import pytest
import torch
from parity import seeded
from safetensors.torch import load_file, save_file
from support.cli import hifibench
from support.faces import LIGHT_METRICS, pixels_of
from support.generators import (
    assert_batched_swaps_equal_single_ones,
    assert_compiled_step_equals_eager,
    gradients,
    swap_inputs,
)
from support.miniature import assert_same_tensors, command, environment
from torchvision import models

import hifibench as api
from hifibench.baselines.common.layers import rescale
from hifibench.baselines.faceinpainter import survey
from hifibench.baselines.faceinpainter.dictionaries import match, part_patches
from hifibench.baselines.faceinpainter.geometry import part_boxes
from hifibench.baselines.faceinpainter.settings import Augmentation
from hifibench.baselines.faceinpainter.trainer import FaceInpainterTrainer
from hifibench.cache.store import Cache
from hifibench.training.recipe import load_recipe
from hifibench.training.step import Step
from hifibench.weights.checkpoints import read_header, under

CPU = torch.device("cpu")


def assert_equal(ours, theirs):
    torch.testing.assert_close(ours, theirs, atol=0, rtol=0)


@pytest.fixture(scope="module")
def first_stage(train, tmp_path_factory):
    train(out := tmp_path_factory.mktemp("sfi"), "generator.refine=false")
    return out / "generator.safetensors"


def swapped(checkpoint, people, out, *options, source="p00", status=0):
    images = "--source", people / f"{source}.png", "--target", people / "p01.png"
    outcome = hifibench("swap", checkpoint, *images, "--out", out, *options, status=status)
    return outcome.err if status else pixels_of(out)


def test_one_checkpoint_swaps_with_either_stage(trained, first_stage, people, tmp_path):
    both = swapped(trained, people, tmp_path / "both.png")
    alone = swapped(trained, people, tmp_path / "alone.png", "--set", "refine=false")
    assert np.array_equal(alone, swapped(first_stage, people, tmp_path / "first.png"))
    assert not np.array_equal(alone, both)
    assert not np.array_equal(both, swapped(trained, people, tmp_path / "other.png", source="p02"))
    # Stage one leaves even the frame's hair and ears as they are.
    changed = (alone != pixels_of(people / "p01.png")).any(2)
    assert 0.2 < changed.sum() / (115 * 140) < 0.7
    assert changed[110, 137] and not changed[:50].any()


def test_one_run_scores_both_rows_without_the_weights_store(trained, people, empty_weights):
    row = {"kind": "checkpoint", "path": trained}
    protocol = {
        "dataset": {"kind": "folder", "root": people, "count": 2},
        "methods": {"both": row, "sfi": row | {"settings": {"refine": False}}},
        "metrics": {"smd2": LIGHT_METRICS["smd2"]},
        "min_coverage": 0,
    }
    samples = api.run(protocol).samples
    assert samples.groupby("method").size().to_dict() == {"both": 2, "sfi": 2}
    assert set(samples.status) <= {"ok", "no_face"}  # three steps need not make a face
    header = read_header(trained, "generator")
    assert (header.step, len(header.trained_on)) == (6, 6)
    assert (header.recognisers, header.regressors) == (("dlib",), ("3ddfa",))
    assert "files" not in str(header.settings)


@pytest.mark.parametrize("stop", [("sfi", 3), ("jr", 1), ("jr", 3)])
def test_a_resumed_run_equals_an_unbroken_one(train, trained, tmp_path, monkeypatch, stop):
    learn = FaceInpainterTrainer.learn

    def interrupted(self, batch, step):
        terms = learn(self, batch, step)
        if (step.stage, step.number) == stop:
            raise OSError("power cut")
        return terms

    with monkeypatch.context() as patch:
        patch.setattr(FaceInpainterTrainer, "learn", interrupted)
        assert "power cut" in train(tmp_path, "save_every=2", status=2).err
    assert "Resuming" in train(tmp_path).err
    for name in "state.safetensors", "generator.safetensors":
        assert_same_tensors(tmp_path / name, trained.with_name(name))


def test_a_format_1_state_resumes_only_on_its_own_people(
    train, micro, people, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(FaceInpainterTrainer, "fingerprint_version", 1)
        train(tmp_path, "steps=1")
    before = {file: file.read_bytes() for file in tmp_path.glob("*.safetensors")}
    shutil.copytree(people, other := tmp_path / "other", ignore=shutil.ignore_patterns("p05.*"))
    elsewhere = "train", micro, "--data", other, "--out", tmp_path
    assert "differ in p05" in hifibench(*elsewhere, status=2).err
    assert all(file.read_bytes() == content for file, content in before.items())
    assert "Resuming" in train(tmp_path, "steps=2").err


def test_the_stages_trained_apart_equal_one_run(train, trained, first_stage, tmp_path):
    train(tmp_path, f"first_stage={first_stage}")
    assert_same_tensors(tmp_path / "generator.safetensors", trained)


def test_stage_two_on_other_people_keeps_stage_one_and_its_people(train, first_stage, tmp_path):
    train(tmp_path, f"first_stage={first_stage}", "data.people=p00..p03", "steps=1")
    tensors = load_file(tmp_path / "generator.safetensors")
    assert_equal(under("sfi", tensors), under("sfi", load_file(first_stage)))
    assert tensors["jr.head.weight"].any()
    header = read_header(tmp_path / "generator.safetensors", "generator")
    assert (header.step, len(header.trained_on)) == (1, 6)


def test_stage_two_refuses_a_first_stage_that_reads_faces_otherwise(train, first_stage, tmp_path):
    start = tmp_path / "out", f"first_stage={first_stage}"
    assert (
        "generator.texture_tap was 0 and is now 3"
        in train(*start, "generator.texture_tap=3", status=2).err
    )
    save_file(models.resnet18().state_dict(), other := tmp_path / "other.safetensors")
    outcome = train(*start, f"generator.backbone.files={other}", status=2)
    assert "other weights for its backbone" in outcome.err
    assert "nothing is trained" in train(*start, "generator.refine=false", status=2).err


def test_a_first_stage_cannot_refine(first_stage, people, tmp_path):
    message = swapped(first_stage, people, tmp_path / "a.png", "--set", "refine=true", status=2)
    assert "SFI-Net alone" in message


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("generator.jr.atoms=7", "only 6 images"),
        ("generator.jr.taps=[0, 1, 2, 3]", "maps of sides [4, 8, 16, 32]"),
        ("generator.sfi.widths=[8, 8, 8, 8, 8]", "sfi.widths takes at most 4 values"),
        ("generator.framing.size=96", "power of two"),
        ("generator.regressor=deep3d", "must be 3ddfa"),
        ("losses.contextual_taps=[22]", "layers 0 to 4"),
        ("data.enhanced=somewhere", "no restored copies"),
    ],
)
def test_a_wrong_setting_is_named(train, tmp_path, change, cause):
    assert cause in train(tmp_path, change, status=2).err


@pytest.mark.parametrize("stage", ["sfi", "jr"])
def test_the_discriminator_takes_the_source_as_real(prepare, stage):
    trainer = prepare(augmentation=dict.fromkeys(Augmentation.model_fields, 0), same_image=0.5)
    seen = []
    critic = trainer.learners[f"{stage}_discriminator"].module
    critic.register_forward_hook(lambda _, images, logits: seen.append((images[0], logits)))
    batch = trainer.batch(step := Step(trainer.recipe, stage, 1, CPU))
    assert (
        list(map(torch.equal, batch.source, batch.target, strict=True))
        == batch.same.tolist()
        == [True, False]
    )
    terms = trainer.learn(batch, step)
    (swap, _), (real, on_real), (fake, on_fake) = seen
    torch.testing.assert_close(real, rescale(batch.source, 0.5 if stage == "sfi" else 1))
    assert torch.equal(swap, fake)
    objective = on_real.sigmoid().log().mean() + (1 - on_fake.sigmoid()).log().mean()
    torch.testing.assert_close(terms["d_real"] + terms["d_fake"], -objective)  # Equations 7 and 19


def test_invention_moves_only_the_codes_of_strangers(prepare):
    plain, inventive = (prepare(invention=n, same_image=0.5, batch_size=8) for n in (0, 0.5))
    known, drawn = (t.batch(Step(t.recipe, "sfi", 1, CPU)) for t in (plain, inventive))
    with torch.no_grad():
        torch.testing.assert_close(known.identity, plain.swapper.encoders.identity(known.source))
    moved = (known.identity != drawn.identity).any(1)
    assert moved.any() and not moved[known.same].any()


def test_dictionaries_hold_the_users_faces_and_are_built_once(prepare, monkeypatch):
    trainer = prepare(**{"generator.jr.atoms": 6})  # as many as images, so each is its own centre
    encoders, images = trainer.swapper.encoders, trainer.faces.images(range(6))
    boxes = part_boxes(encoders.cameras(encoders.geometry(images)[1]))
    for transfer, features in zip(
        trainer.swapper.jr.transfers, encoders.detail(images), strict=True
    ):
        for part, patches in zip(transfer.parts, part_patches(features, boxes), strict=True):
            distances = torch.cdist(match(patches, part.atoms).flatten(1), patches.flatten(1))
            assert distances.diagonal().max() < 0.02 * distances.median()
    monkeypatch.setattr(survey, "MiniBatchKMeans", None)
    again = prepare(**{"generator.jr.atoms": 6})
    assert_equal(again.swapper.jr.state_dict(), trainer.swapper.jr.state_dict())


@pytest.mark.slow
def test_two_processes_equal_one_that_takes_both_shares(micro, people, tmp_path, empty_cache):
    launch = command("torch.distributed.run", "--standalone", "--local-addr=127.0.0.1")
    launch += ["--nproc-per-node=2", "-m", "support.each_rank", "train", micro, "--data", people]
    launch += ["--out", "out", "--set", "batch_size=4", "--device", "cpu"]
    subprocess.run(launch, cwd=tmp_path, env=environment(), check=True, timeout=600)
    first, second = (load_file(tmp_path / f"rank-{rank}.safetensors") for rank in range(2))
    assert [key for key in first if not torch.equal(first[key], second[key])] == ["target"]
    assert first["sfi.module.path_mean"] > 0
    assert first["sfi.optimiser.0.step"] == first["jr_discriminator.optimiser.0.step"] == 3
    shared = load_file(tmp_path / "first-gradients.safetensors")
    shares = [gradients(micro, people, "cpu", "sfi", 1, rank)[1] for rank in range(2)]
    for name, gradient in shared.items():
        assert (gradient - (shares[0][name] + shares[1][name]) / 2).norm() < gradient.norm() / 100
        assert (gradient - shares[0][name]).norm() > gradient.norm() / 20


@pytest.mark.slow
@pytest.mark.parametrize("stage", ["sfi", "jr"])
def test_the_compiled_step_equals_the_eager_one(micro, people, device, stage):
    assert_compiled_step_equals_eager(micro, people, device, stage, 2)


@pytest.mark.parametrize("refine", [False, True])
def test_batched_swaps_equal_single_ones(trained, device, monkeypatch, refine):
    place = trained, swap_inputs(), device, monkeypatch
    assert_batched_swaps_equal_single_ones(*place, settings={"refine": refine})


@pytest.mark.slow
def test_each_full_size_stage_takes_a_step(seeded_regressor, people, tmp_path):
    torch.manual_seed(0)
    features = models.vgg.make_layers(models.vgg.cfgs["E"])
    for layer in features:
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    torch.save(features.state_dict(prefix="features."), tmp_path / "vgg19.pth")
    for kind in "arcface", "bisenet":
        seeded.write(kind, tmp_path / f"{kind}.pth")
    changes = {
        "batch_size": 1,
        "same_image": 1,
        "data": {"smallest": 0, "people": "p00..p01"},
        "generator.jr.atoms": 2,
        "generator.regressor": seeded_regressor,
        "generator.recogniser": {"kind": "arcface", "files": tmp_path / "arcface.pth"},
        "generator.backbone": {"kind": "vgg19", "files": tmp_path / "vgg19.pth"},
        "generator.masks.parser": {"kind": "bisenet", "files": tmp_path / "bisenet.pth"},
    }
    recipe = load_recipe("faceinpainter", changes.items())
    with Cache() as cache:
        trainer = recipe.prepare(people, cache, "cpu")
    assert trainer.swapper.sfi.fusion.weight.shape == (1024, 1046)
    for stage, size, regularisers in ("sfi", 256, {"path", "r1"}), ("jr", 512, {"r1"}):
        trainer.begin(stage)
        learners = trainer.learners[stage], trainer.learners[f"{stage}_discriminator"]
        before = [[p.clone() for p in learner.parameters] for learner in learners]
        step = Step(recipe, stage, 1, CPU)
        batch = trainer.batch(step)
        batch.foreground[..., 150:400, 150:350] = 1  # whatever the seeded parser found
        terms = trainer.learn(batch, step)
        assert regularisers <= terms.keys() and all(term.isfinite() for term in terms.values())
        for learner, old in zip(learners, before, strict=True):
            assert not all(map(torch.equal, learner.parameters, old, strict=True))
        with torch.no_grad():
            assert trainer.samples(step)[-1].shape == (1, 3, size, size)
