"""The loop, on a toy trainer."""

import resource
import shutil
import signal
import subprocess

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from support.cli import hifibench
from support.miniature import assert_same_tensors, command, environment
from support.toy import Toy, ToyTrainer
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

from hifibench import InputError
from hifibench.training.learner import Learner
from hifibench.training.loop import train
from hifibench.training.state import Position, state_of, write_state
from hifibench.training.step import NotFinite, Step
from hifibench.weights.checkpoints import host_copy, read_header

STATE, SPARE, DETECTOR = "state.safetensors", "state-spare.safetensors", "detector.safetensors"


def toy(**changes):
    return Toy(**{"kind": "toy", "steps": 6, "batch_size": 4, "save_every": 2, **changes})


@pytest.fixture
def run(tmp_path):
    (tmp_path / "data").write_text("some data")

    def run(name, **changes):
        return train(toy(**changes), tmp_path / "data", tmp_path / name, "cpu").parent

    return run


def logged(out, tag):
    return {e.step: e.value for e in EventAccumulator(str(out / "logs")).Reload().Scalars(tag)}


def test_it_learns_and_logs_each_stage(run):
    out = run("out", steps=60, log_every=20, save_every=100, rate=0.03)
    first, second = logged(out, "first/fit"), logged(out, "second/fit")
    assert (list(first), list(second)) == ([20, 40, 60], [80, 100, 120])
    assert first[60] < first[20] / 2
    assert read_header(out / DETECTOR, "detector").step == 120


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("moment", [("first", 1), ("first", 4), ("second", 1), ("second", 6)])
def test_an_interrupted_run_ends_as_an_unbroken_one(run, monkeypatch, moment, precision):
    unbroken = run("unbroken", precision=precision, log_every=2)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ToyTrainer, "interrupted", moment)
        run("resumed", precision=precision, log_every=2)
    resumed = run("resumed", precision=precision, log_every=2)
    for name in (STATE, DETECTOR):
        assert (resumed / name).read_bytes() == (unbroken / name).read_bytes()
    assert logged(resumed, "first/fit") == logged(unbroken, "first/fit")


def test_steps_before_the_first_save_are_logged_once(run, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ToyTrainer, "interrupted", ("first", 4))
        run("out", log_every=1, save_every=100)
    logs = EventAccumulator(str(run("out", log_every=1, save_every=100) / "logs")).Reload()
    assert [event.step for event in logs.Scalars("first/fit")] == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("write", range(1, 7))
def test_ctrl_c_inside_a_save_loses_nothing(run, monkeypatch, write):
    unbroken, calls = run("unbroken"), iter(range(1, 100))

    def fsync(file):
        if next(calls) == write:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("os.fsync", fsync)
        run("resumed")
    resumed = run("resumed")
    for name in (STATE, SPARE, DETECTOR):
        assert (resumed / name).read_bytes() == (unbroken / name).read_bytes()


DAMAGE = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[:-9],
    "zeroed": lambda content: content[:-200] + bytes(200),
    "position": lambda content: content.replace(b'number\\":6', b'number\\":5'),
    "name": lambda content: content.replace(b"second.module.0.bias", b"second.module.0.bia5"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_state_gives_way_to_its_spare_or_is_refused(run, tmp_path, damage):
    unbroken, out = run("unbroken"), tmp_path / "out"
    shutil.copytree(unbroken, out)
    good = (out / DETECTOR).read_bytes()
    for name in (STATE, SPARE):
        (out / name).write_bytes(DAMAGE[damage]((out / name).read_bytes()))
    with pytest.raises(InputError, match=rf"{STATE}.* Nor can {SPARE} be used"):
        run("out", steps=8)
    assert (out / DETECTOR).read_bytes() == good
    shutil.copy(unbroken / SPARE, out)
    for name in ("out", "unbroken"):
        run(name, steps=8)
    for name in (STATE, DETECTOR):
        assert (out / name).read_bytes() == (unbroken / name).read_bytes()


def test_a_second_run_on_one_folder_is_refused(run, monkeypatch):
    unbroken, learn = run("unbroken"), ToyTrainer.learn

    def learn_beside_another(self, batch, step):
        with monkeypatch.context() as patch, pytest.raises(InputError, match="another run is"):
            patch.setattr(ToyTrainer, "learn", learn)
            run("out", rate=0.5)
        return learn(self, batch, step)

    monkeypatch.setattr(ToyTrainer, "learn", learn_beside_another)
    assert (run("out") / STATE).read_bytes() == (unbroken / STATE).read_bytes()


def test_a_run_that_took_no_step_may_start_again_otherwise(run, tmp_path):
    recipe = toy(batch_size=64)  # as one that was evaluated, and then ran out of memory
    header, tensors = state_of(recipe, ToyTrainer(recipe, "some data"), Position())
    write_state(tmp_path / "out", header, {k: host_copy(t) for k, t in tensors.items()}, last=True)
    assert (run("out") / STATE).read_bytes() == (run("unbroken") / STATE).read_bytes()


@pytest.mark.parametrize("change", [{"seed": 1}, {"precision": "bf16"}])
def test_seed_and_precision_matter(run, change):
    with pytest.raises(AssertionError):
        assert_same_tensors(run("usual") / DETECTOR, run("changed", **change) / DETECTOR)


def test_more_steps_lengthen_the_stage_that_was_reached(run):
    before = load_file(run("out") / STATE)
    after = load_file(run("out", steps=8, log_every=1) / STATE)
    assert after["second.optimiser.0.step"] == 8
    assert all(torch.equal(after[k], before[k]) for k in before if k.startswith("first."))


def test_another_recipe_or_other_data_is_refused(run, tmp_path):
    state = (run("out") / STATE).read_bytes()
    with pytest.raises(InputError, match=r"rate was 0\.01 and is now 0\.5"):
        run("out", rate=0.5)
    with pytest.raises(InputError, match="at step 6, past steps=3"):
        run("out", steps=3)
    (tmp_path / "data").write_text("other data")
    with pytest.raises(InputError, match="other data"):
        run("out")
    assert (tmp_path / "out" / STATE).read_bytes() == state


def test_a_checkpoint_without_its_state_is_not_overwritten(run):
    (run("out") / STATE).unlink()
    with pytest.raises(InputError, match="to resume from"):
        run("out")


def test_a_lost_checkpoint_is_written_again(run):
    checkpoint = run("out") / DETECTOR
    content = checkpoint.read_bytes()
    checkpoint.unlink()
    run("out")
    assert checkpoint.read_bytes() == content


@pytest.mark.parametrize("unbatched", [("cpu",), ()], ids=["at once", "later, as on a GPU"])
def test_nan_stops_the_run_and_keeps_the_last_good_checkpoint(
    run, tmp_path, monkeypatch, unbatched
):
    monkeypatch.setattr("hifibench.core.devices._UNBATCHED", unbatched)
    good = run("good", snapshot_every=4) / "snapshots" / "step-4.safetensors"
    with pytest.raises(InputError, match=r"after step 4: the loss 'fit' is NaN.* of step 4.*--out"):
        run("out", poisoned=5)
    assert_same_tensors(tmp_path / "out" / DETECTOR, good)


def test_a_full_disk_loses_nothing(run):
    unbroken, out = run("unbroken"), run("out", steps=6)
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((out / STATE).stat().st_size // 2, limits[1]))
    try:
        with pytest.raises(OSError, match=STATE):
            run("out", steps=8)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert not list(out.glob(".partial*"))
    assert_same_tensors(out / STATE, unbroken / STATE)
    run("unbroken", steps=8)
    assert_same_tensors(run("out", steps=8) / STATE, unbroken / STATE)


def test_snapshots_and_marked_grids(run):
    out = run("out", snapshot_every=5, sample_every=5)
    names = {path.name for path in (out / "snapshots").iterdir()}
    assert names == {"step-5.safetensors", "step-10.safetensors"}
    with Image.open(out / "samples" / "step-5.png") as grid:
        assert grid.size == (16, 8)
        assert "DigitalSourceType" in grid.info["XML:com.adobe.xmp"]


def one_weight(**options):
    module = nn.Linear(1, 1, bias=False)
    nn.init.ones_(module.weight)
    return Learner(module, torch.optim.SGD(module.parameters(), 0.1), **options)


def step_of(number, rank=0, stage="first"):
    return Step(toy(), stage, number, torch.device("cpu"), rank)


def test_an_update_worked_by_hand():
    learner, other = one_weight(ema=0.9, clip=2), one_weight()
    step_of(1000).optimise(learner, {"a": 3 * (learner.module.weight * other.module.weight).sum()})
    assert learner.module.weight.item() == pytest.approx(1 - 0.1 * 2)
    assert learner.average.weight.item() == pytest.approx(0.9 * 1 + 0.1 * 0.8)
    assert other.module.weight.grad is None


def test_a_finite_loss_with_an_infinite_gradient_changes_nothing():
    learner = one_weight()
    with pytest.raises(NotFinite, match="a gradient"):
        step_of(1).optimise(learner, {"root": (learner.module.weight - 1).sqrt().sum()})
    assert learner.module.weight.item() == 1


def test_steps_stages_and_ranks_draw_differently():
    steps = step_of(1), step_of(2), step_of(1, rank=1), step_of(1, stage="second")
    assert len({step.random.random() for step in steps}) == len({s.seed for s in steps}) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hififace-tinny"], "did you mean 'hififace-tiny'"),
        (["hififace-tiny", "--set", "step=3"], "did you mean 'steps'"),
        (["hififace-tiny", "--set", "evaluation.protocol=londn"], "did you mean 'london'"),
        (
            ["hififace-tiny", "--set", "evaluation={protocol: demo, only: smd3}"],
            "did you mean 'smd2'",
        ),
    ],
)
def test_a_wrong_recipe_is_named(tmp_path, arguments, message):
    paths = "--data", tmp_path, "--out", tmp_path / "out"
    assert message in hifibench("train", *arguments, *paths, status=2).err
    assert not (tmp_path / "out").exists()


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("hifibench.cli.training.find_spec", lambda name: name != "accelerate")
    error = hifibench("train", "any", "--data", tmp_path, "--out", tmp_path, status=2).err
    assert "needs accelerate: pip install 'hifibench[train]'" in error


@pytest.mark.slow
def test_another_package_adds_a_trainer_and_its_recipes(tmp_path):
    files = {
        "outside-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: outside\nVersion: 1\n",
        "outside-1.dist-info/entry_points.txt": "[hifibench.trainers]\ntoy = outside:Toy\n",
        "outside/__init__.py": "from support.toy import Toy\n",
        "outside/recipes/toy-short.yaml": "kind: toy\nsteps: 2\nbatch_size: 2\n",
        "data": "some data",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    arguments = command("hifibench", "train", "toy-short", "--data", "data", "--out", "out")
    subprocess.run(arguments, cwd=tmp_path, env=environment(tmp_path), check=True)
    assert read_header(tmp_path / "out" / DETECTOR, "detector").step == 4
