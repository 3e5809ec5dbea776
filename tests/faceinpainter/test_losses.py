"""Equations 1 to 11 and 15 to 20, on cases worked by hand. The contextual loss has its own file."""

import math
from types import SimpleNamespace

import pytest
import torch

from hifibench.baselines.faceinpainter.encoders import Target
from hifibench.baselines.faceinpainter.geometry import landmarks, part_boxes
from hifibench.baselines.faceinpainter.losses import (
    path_lengths,
    perceptual_loss,
    reconstruction_loss,
)
from hifibench.baselines.faceinpainter.objective import Objective
from hifibench.baselines.faceinpainter.settings import Losses


def flat(*values, side=2):
    return torch.tensor(values).view(-1, 1, 1, 1).expand(-1, 3, side, side)


def test_equations_8_and_17_count_only_pairs_of_one_image():
    # In −1…1 the errors are 1/2 and 2. Half the first one's square, over a batch of two.
    loss = reconstruction_loss(flat(0.5, 1.0), flat(0.25, 0.0), torch.tensor([True, False]))
    assert loss == pytest.approx(1 / 16)


def test_equation_18_averages_unsquared_norms_over_layers():
    made = [flat(3.0, 9.0), torch.tensor([1.0, 7, 9, 9]).view(2, 2, 1, 1)]
    target = [flat(0.0, 0.0), torch.zeros(2, 2, 1, 1)]
    # The first pair's layers differ by 3 and √((1 + 49)/2) = 5.
    assert perceptual_loss(made, target, torch.tensor([True, False])) == pytest.approx(4 / 2)


def test_equation_18_has_a_finite_gradient_at_a_perfect_match():
    made = torch.ones(1, 3, 2, 2, requires_grad=True)
    perceptual_loss([made], [made.detach()], torch.tensor([True])).backward()
    assert made.grad.isfinite().all()


def test_equation_10_measures_the_transposed_jacobian_and_can_be_differentiated():
    gain = torch.tensor(1.0, requires_grad=True)
    latents = torch.zeros(1, 2, 1, requires_grad=True)
    # In −1…1, all twelve values are 3·w₀ + 4·w₁. With y = 1/√4, Jᵀy = (18, 24).
    images = (gain * (3 * latents[:, 0] + 4 * latents[:, 1]) / 2).expand(1, 3, 2, 2)
    length = path_lengths(images, latents, torch.ones(1, 3, 2, 2))
    assert length.item() == pytest.approx(30 / math.sqrt(2))
    assert torch.autograd.grad(length, gain)[0] == pytest.approx(30 / math.sqrt(2))


def test_equation_2_projects_the_mean_face_of_equation_1():
    # The nose tip lies at (0.3, −7.6, 133.2) mm. From the side, its depth becomes x.
    front = [[1e-5, 0, 0, 0.1], [0, -1e-5, 0, 0.2]]
    side = [[0, 0, 2e-5, -2], [0, -2e-5, 0, 0]]
    cameras = torch.tensor([front, side])
    expected = torch.tensor([[0.103, 0.276], [0.665, 0.152]])
    torch.testing.assert_close(landmarks(cameras)[:, 2], expected, atol=1e-3, rtol=0)
    assert part_boxes(cameras)[:, 3, 2].tolist() == pytest.approx([0.28, 0.56])  # a 56 mm mouth


class ColourEncoders:
    """Identity is red and green, expression is green and blue, and pose is blue."""

    def identity(self, images):
        return images.mean((2, 3))[:, :2]

    def geometry(self, images):
        return images.mean((2, 3))[:, 1:], images.mean((2, 3))[:, 2:]

    def features(self, taps):
        return lambda images: [images * (1 + tap) for tap in taps]


def image(*pixels):
    return torch.tensor(pixels).T[None, :, None]


# Its two pixels lie on one side of the target's mean, so it finds only one of the target's two.
SWAP = image((0.6, 0.8, 0.5), (0.6, 0.8, 0.5))
TARGET = image((0.5, 0.7, 0.2), (0.3, 0.3, 0.2))
SOURCE_IDENTITY = torch.tensor([[5.0, 0.0]])
SHARED_TERMS = {
    "adversarial": -math.log(1 / 4),  # Equations 7 and 19, with D = 1/4
    "identity": 20 * (1 - 0.6),  # 4 and 16
    "reconstruction": 10 * 4 * (0.01 + 0.01 + 0.09 + 0.09 + 0.25 + 0.09) / 6 / 2,  # 8 and 17
    "contextual": 10 * -math.log(1 / 2),  # 9 and 15
}


def judge(images):
    return torch.tensor([-math.log(3)])


def test_equation_11_with_the_papers_weights():
    encoders = ColourEncoders()
    target = Target(TARGET, None, *encoders.geometry(TARGET), None)
    terms = Objective(Losses(), encoders).first(SWAP, SOURCE_IDENTITY, target, torch.ones(1), judge)
    expected = SHARED_TERMS | {"expression": 10 * (0.3 + 0.3) / 2, "pose": 10 * 0.3}  # 5 and 6
    assert terms == pytest.approx(expected, rel=1e-5)


def test_equation_20_with_the_papers_weights():
    objective = Objective(Losses(), ColourEncoders())
    terms = objective.second(SWAP, SOURCE_IDENTITY, TARGET, torch.ones(1), judge)
    # The images differ by 0.3, which the four layers multiply by 1, 6, 11 and 20.
    assert terms == pytest.approx(SHARED_TERMS | {"perceptual": 10 * 0.3 * 38 / 4}, rel=1e-5)
    strangers = objective.second(SWAP, SOURCE_IDENTITY, TARGET, torch.zeros(1), judge)
    assert strangers["reconstruction"] == strangers["perceptual"] == 0


@pytest.mark.parametrize(("number", "mean"), [(1, 3), (5, 7), (4001, 10.92)])
def test_equation_10_draws_lengths_to_their_running_mean(monkeypatch, number, mean):
    monkeypatch.setattr(torch, "randn_like", torch.ones_like)
    sfi = SimpleNamespace(  # one pixel with a slope of 2 or 4, so lengths of 2 and 4
        latents=lambda *_: torch.zeros(2, 1, 1, requires_grad=True),
        paint=lambda latents, _: latents[..., None] * torch.tensor([1.0, 2]).view(2, 1, 1, 1),
        path_mean=torch.tensor(11.0),
    )
    step = SimpleNamespace(number=number, mean=torch.Tensor.detach)
    penalty = Objective(Losses(), ColourEncoders()).path(sfi, None, None, step)
    assert sfi.path_mean == pytest.approx(mean)
    assert penalty.item() == pytest.approx(10 * 4 * ((2 - mean) ** 2 + (4 - mean) ** 2) / 2)
