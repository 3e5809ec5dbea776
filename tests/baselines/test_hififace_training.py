"""Training HifiFace in miniature."""

import json
import random
import shutil
import subprocess
import time
from copy import deepcopy

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from support.cli import hifibench
from support.faces import pixels_of, save
from support.generators import assert_compiled_step_equals_eager, gradients
from support.miniature import assert_same_tensors, command, environment, train_arguments
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import hifibench as package
from hifibench.baselines.hififace.generator import HifiFace
from hifibench.cache.store import Cache
from hifibench.training.recipe import load_recipe
from hifibench.training.state import write_state
from hifibench.training.step import Step
from hifibench.weights.checkpoints import read_checkpoint, read_header

GENERATOR, STATE = "generator.safetensors", "state.safetensors"


@pytest.fixture
def prepare(miniature):
    def prepare(*changes):
        recipe = load_recipe(miniature / "recipe.yaml", changes)
        with Cache() as cache:
            trainer = recipe.prepare(miniature / "faces", cache, "cpu")
        return trainer, Step(recipe, "train", 1, torch.device("cpu"))

    return prepare


def test_each_loss_reaches_the_generator_and_no_frozen_network(prepare):
    trainer, step = prepare()
    generator, batch = trainer.generator.module, trainer.batch(step)
    frozen = torch.nn.ModuleList([trainer.identity, trainer.objective.perceptual])
    terms = trainer.objective(generator, batch)[1]
    assert len(terms) == 7
    for name, term in terms.items():
        generator.zero_grad()
        term.backward(retain_graph=True)
        for layer in (generator.stem, generator.decoder[0].norm1.scale):
            assert layer.weight.grad.abs().sum() > 0, name
    before = deepcopy(frozen.state_dict())
    trainer.learn(batch, step)
    assert all(parameter.grad is None for parameter in frozen.parameters())
    assert all(torch.equal(before[key], value) for key, value in frozen.state_dict().items())


def test_a_batch_gives_the_target_its_own_mask_and_each_face_its_own_codes(prepare):
    trainer, step = prepare(("same_identity", 0), ("batch_size", 6))
    batch, faces = trainer.batch(step), trainer.faces
    again = Step(step.recipe, "train", 1, step.device)
    sources, targets, _ = faces.pairs(again.random, 6, 0)
    assert torch.equal(batch.target, faces.images(targets))
    for role, images in {"source": faces.images(sources), "target": batch.target}.items():
        codes = trainer.identity.embed(images), trainer.identity.regress(images)
        cached = getattr(batch, f"{role}_embedding"), getattr(batch, f"{role}_coefficients")
        torch.testing.assert_close(cached, codes, atol=1e-4, rtol=1e-4)
    assert torch.equal(batch.mask, trainer._masks(targets))
    assert not torch.equal(batch.mask, trainer._masks(sources))


@pytest.mark.parametrize(
    "change",
    [
        ("generator.fusion", "sff"),
        ("generator.fusion", "bare"),
        ("generator.coefficients", []),
        ("generator.upsampling", [8, 4, 4]),
    ],
)
def test_a_checkpoint_swaps_as_its_trainer_does(prepare, change, tmp_path):
    trainer, step = prepare(change)
    trainer.learn(trainer.batch(step), step)
    source, target, expected, _ = trainer.samples(step)
    header, tensors = trainer.export("train")
    swap = HifiFace(kind="hififace", **header.settings).build(tensors, tmp_path)(source, target)
    mask = swap[:, 3:] if swap.shape[1] == 4 else 1
    torch.testing.assert_close(mask * swap[:, :3] + (1 - mask) * target, expected)


def test_a_checkpoint_carries_the_helpers_that_it_was_trained_with(prepare, miniature, tmp_path):
    files = [shutil.copy(miniature / name, tmp_path) for name in ("3ddfa.pth", "3ddfa.pkl")]
    trainer, _ = prepare(("generator.regressor.files", files))
    (tmp_path / "3ddfa.pth").write_bytes(b"newer weights")
    carried = trainer.export("train")[1]["regressor.3ddfa.pth"]
    assert carried.numpy().tobytes() == (miniature / "3ddfa.pth").read_bytes()


def test_the_discriminator_takes_the_target_as_real_and_the_swap_as_fake(prepare):
    trainer, step = prepare(("same_identity", 0))
    batch, seen = trainer.batch(step), []
    with torch.no_grad():
        swap = trainer.objective(trainer.generator.module, batch)[0].image
    critic = trainer.discriminator.module
    critic.register_forward_hook(lambda _, images, logits: seen.append((images[0], logits)))
    terms = trainer.learn(batch, step)
    images, (fooled, on_real, on_fake) = zip(*seen, strict=True)
    torch.testing.assert_close(images, (swap, batch.target, swap))
    chances = {"adversarial": fooled, "d_real": on_real, "d_fake": -on_fake}
    for name, logits in chances.items():
        torch.testing.assert_close(terms[name], -logits.sigmoid().log().mean())


def test_restored_copies_supervise_but_are_not_the_input(prepare, miniature, tmp_path):
    for path in (miniature / "faces").glob("*/*.png"):
        inverted = (255 - pixels_of(path)).repeat(2, 0).repeat(2, 1)
        save(tmp_path / path.relative_to(miniature / "faces"), inverted)
    trainer, step = prepare(("data.enhanced", tmp_path))
    batch = trainer.batch(step)
    assert (1 - batch.truth - batch.target).abs().mean() < 0.01
    (tmp_path / "p1" / "0.png").unlink()
    with pytest.raises(package.InputError, match=r"0\.png is missing"):
        prepare(("data.enhanced", tmp_path))


def test_train_evaluates_logs_and_resumes_to_more_steps(miniature, people, tmp_path):
    protocol = {
        "dataset": {"kind": "folder", "root": str(people)},
        "metrics": {"smd2": {"kind": "smd2"}},
        "swap_faces": "target",
    }
    (tmp_path / "check.yaml").write_text(json.dumps(protocol))
    scheduled = f"evaluation={{protocol: {tmp_path / 'check.yaml'}, every: 2, limit: 2}}"
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    hifibench(*train_arguments(miniature, whole, "data.people=p1..p3", scheduled))
    hifibench(*train_arguments(miniature, parts, "data.people=p1..p3", "steps=1"))
    hifibench(*train_arguments(miniature, parts, "data.people=p1..p3"))
    assert (whole / GENERATOR).read_bytes() == (parts / GENERATOR).read_bytes()
    assert_same_tensors(whole / STATE, parts / STATE)

    header = read_header(whole / GENERATOR, "generator")
    assert (header.step, header.recognisers, header.regressors) == (3, ("dlib",), ("3ddfa",))
    assert header.trained_on == ("p1", "p2", "p3")
    logs = EventAccumulator(str(whole / "logs")).Reload()
    scores = logs.Scalars("evaluation/smd2/trained")
    assert [event.step for event in scores] == [0, 2, 3]
    last = package.load(whole / "evaluations" / "step-3").value("trained", "smd2")
    assert scores[-1].value == pytest.approx(last) != scores[0].value
    assert 0 < logs.Scalars("train/mask_area")[-1].value < 1
    with Image.open(whole / "samples" / "step-3.png") as grid:
        assert grid.size == (2 * 32, 4 * 32)


def test_a_format_1_state_resumes_under_the_recipe_that_it_recorded(miniature, tmp_path):
    def train(out, *changes, status=0):
        return hifibench(*train_arguments(miniature, tmp_path / out, *changes), status=status).err

    as_released = "generator.framing.filter=gaussian"
    train("unbroken", as_released)
    train("old", as_released, "steps=1")
    header, tensors = read_checkpoint(tmp_path / "old" / STATE, "state")
    del header.recipe["generator"]["framing"]["filter"]  # format 1 had no such key
    write_state(tmp_path / "old", header, tensors, last=True)
    assert "learning_rate was 0.001" in train("old", "learning_rate=0.5", status=2)
    assert "keeps the recipe that it recorded" in train("old")
    assert_same_tensors(tmp_path / "old" / GENERATOR, tmp_path / "unbroken" / GENERATOR)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("generator.recogniser=sface", "sface is not a torch network that gives identity"),
        ("morphable=basel", "takes the coefficients of deep3d, not of 3ddfa"),
        ("perceptual=basel", "not an ImageNet backbone"),
        ("generator.framing.size=36", "need a size of 16, 24"),
        ("generator.coefficients=[shape, rotation]", "unknown coefficients 'rotation'"),
        ("data.people=p1", "needs faces of two people, but found 1"),
        ("learning_rate=1e30", "is NaN or infinite"),
    ],
)
def test_what_cannot_be_trained_says_why(miniature, tmp_path, change, message):
    assert message in hifibench(*train_arguments(miniature, tmp_path, change), status=2).err


def test_all_gated_weights_are_asked_for_at_once(tmp_path, empty_weights):
    places = "--data", tmp_path, "--out", tmp_path, "--set", "generator.recogniser=arcface"
    error = hifibench("train", "hififace-256", *places, status=2).err
    for name in ("arcface", "basel"):
        assert f"hifibench weights add {name}" in error


@pytest.mark.slow
def test_two_processes_equal_one(miniature, tmp_path):
    launch = command("torch.distributed.run", "--standalone", "--local-addr=127.0.0.1")
    arguments = [*train_arguments(miniature, "out", "batch_size=4"), "--device", "cpu"]
    launch += ["--nproc-per-node=2", "-m", "support.each_rank", *map(str, arguments)]
    subprocess.run(launch, cwd=tmp_path, env=environment(), check=True, timeout=300)
    first, second = (load_file(tmp_path / f"rank-{rank}.safetensors") for rank in range(2))
    assert len(first["target"]) == 2
    assert [key for key in first if not torch.equal(first[key], second[key])] == ["target"]
    assert first["discriminator.optimiser.0.step"] == 3
    assert read_header(tmp_path / "out" / GENERATOR, "generator").step == 3
    place = miniature / "recipe.yaml", miniature / "faces", "cpu", "train"
    shared = load_file(tmp_path / "first-gradients.safetensors")
    for name, alone in gradients(*place, 1, batch_size=4)[1].items():
        # Merely reordering a batch moves it by 0.2%, where a ReLU of the recogniser turns over.
        assert (shared[name] - alone).norm() < alone.norm() / 100, name


@pytest.mark.slow
def test_the_compiled_step_equals_the_eager_one(miniature, device):
    place = miniature / "recipe.yaml", miniature / "faces", device, "train"
    assert_compiled_step_equals_eager(*place, 1)  # with the cycle and R1


@pytest.mark.slow
def test_a_killed_run_ends_as_an_unbroken_one(miniature, tmp_path):
    def start(name):
        arguments = train_arguments(miniature, tmp_path / name, "steps=12", "save_every=1")
        return subprocess.Popen(command("hifibench", *arguments), env=environment())

    def saved():
        state = tmp_path / "killed" / STATE
        return read_header(state, "state").step if state.exists() else 0

    delays = random.Random(0)
    for _ in range(2):
        before, process = saved(), start("killed")
        while saved() < before + 2 and process.poll() is None:
            time.sleep(0.01)
        time.sleep(delays.uniform(0, 0.3))
        process.kill()
        assert process.wait() == -9
        read_header(tmp_path / "killed" / GENERATOR, "generator")
    assert saved() < 12
    assert start("killed").wait() == start("unbroken").wait() == 0
    assert not list((tmp_path / "killed").glob(".partial*"))
    for name in (STATE, GENERATOR):
        assert_same_tensors(tmp_path / "killed" / name, tmp_path / "unbroken" / name)
