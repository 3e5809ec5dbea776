"""The terms of Equations 11 and 20, on cases worked by hand."""

import math

import pytest
import torch

from hifibench.baselines.faceinpainter.losses import (
    path_lengths,
    perceptual_loss,
    reconstruction_loss,
)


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
