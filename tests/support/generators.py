"""What must hold for any generator, whatever it has learnt."""

import torch

from hifibench.cache.store import Cache
from hifibench.core.precision import full_precision
from hifibench.faces.finder import Finder, with_largest_face
from hifibench.methods.method import Method, SwapInput
from hifibench.training.recipe import load_recipe
from hifibench.training.step import Step

from .faces import frame_of


def swap_inputs():
    """Six pairs from two sources, in frames of two sizes."""
    find = Finder.named("mtcnn").on_device("cpu")
    frames = [frame_of(n, size=(256 + 64 * (n % 2), 256), zoom=1 + n / 8) for n in range(6)]
    images = [with_largest_face(frame, find, "cpu") for frame in frames]
    return [SwapInput("", images[n % 2], images[n], None, n % 2) for n in range(6)]


def swaps_of(checkpoint, inputs, device, **settings):
    with full_precision():
        return Method.named("checkpoint", path=checkpoint, **settings).inference(device)(inputs)


def assert_batched_swaps_equal_single_ones(checkpoint, inputs, device, monkeypatch, **settings):
    batched = swaps_of(checkpoint, inputs, device, **settings)
    monkeypatch.setattr("hifibench.core.devices._UNBATCHED", ("cpu",))
    singles = swaps_of(checkpoint, inputs, "cpu", **settings)
    for pair, swap, single in zip(inputs, batched, singles, strict=True):
        change, difference = (abs(single.astype(int) - x) for x in (pair.target.pixels, swap))
        assert change.max() > 20
        # A few pixels of a crop round the other way, which an untrained network magnifies.
        assert difference.sum() < change.sum() / 20 and difference.max() <= 8


def gradients(recipe, data, device, stage, number=2, rank=0, **changes):
    """The loss terms and each learner's gradient in one step from the seeded start."""
    recipe = load_recipe(recipe, changes.items())
    with Cache() as cache:
        trainer = recipe.prepare(data, cache, device)
    trainer.begin(stage)
    step = Step(recipe, stage, number, torch.device(device), rank)
    torch.manual_seed(step.seed)
    with full_precision():
        terms = trainer.learn(trainer.batch(step), step)
    return {name: term.item() for name, term in terms.items()}, gradients_in(trainer)


def gradients_in(trainer):
    return {
        name: torch.cat([parameter.grad.flatten() for parameter in learner.parameters]).cpu()
        for name, learner in trainer.learners.items()
        if learner.parameters[0].grad is not None
    }


def assert_compiled_step_equals_eager(recipe, data, device, stage, number):
    """Any break in a graph is an error. A CPU runs the graphs without generating their code."""
    torch.compiler.reset()
    backend = "aot_eager" if device == "cpu" else None
    with torch.compiler.set_stance(force_backend=backend):
        graphs = torch._dynamo.utils.counters["stats"]["unique_graphs"]
        terms, found = gradients(recipe, data, device, stage, number, compile=True)
        assert torch._dynamo.utils.counters["stats"]["unique_graphs"] >= graphs + 2
    expected_terms, expected = gradients(recipe, data, device, stage, number, compile=False)
    torch.testing.assert_close(terms, expected_terms, rtol=1e-3, atol=1e-5)
    assert len(expected) == 2
    for name, gradient in expected.items():
        assert (found[name] - gradient).norm() < gradient.norm() / 100, name
