"""Equations 9 and 15."""

import math

import numpy as np
import pytest
import torch
from skimage import data
from torch.nn import functional

from hifibench.baselines.faceinpainter.contextual import contextual_loss


def row_of(*vectors):
    """A feature map one position high."""
    return torch.tensor(vectors, dtype=torch.float32).T[None, :, None]


def test_a_case_worked_by_hand():
    # The targets' mean is (1, 1), so they point along +x and −x. Both made features lie 60° from
    # +x: distances 1/4 and 3/4, relative distances 1 and 3, affinities softmax(0, −4).
    target = row_of((2, 1), (0, 1))
    made = row_of((2, 1 + math.sqrt(3)), (2, 1 - math.sqrt(3)))
    near = 1 / (1 + math.exp(-4))
    assert contextual_loss(made, target) == pytest.approx(-math.log((near + 1 - near) / 2))
    # With one made feature near each target, both targets are found.
    made = row_of((2, 1 + math.sqrt(3)), (0, 1 + math.sqrt(3)))
    assert contextual_loss(made, target) == pytest.approx(-math.log(near), abs=1e-5)


def by_definition(made, target, h=0.5):
    """Equations 2 to 5 of Mechrez et al., for one image."""
    x, y = (side.flatten(1).T.double().numpy() for side in (made, target))
    x, y = x - y.mean(0), y - y.mean(0)
    d = np.array([[1 - a @ b / np.linalg.norm(a) / np.linalg.norm(b) for b in y] for a in x]) / 2
    w = np.exp((1 - d / (d.min(1, keepdims=True) + 1e-5)) / h)
    return -np.log((w / w.sum(1, keepdims=True)).max(0).mean())


def test_it_follows_its_definition_which_is_not_symmetric():
    torch.manual_seed(0)
    made, target = torch.randn(3, 6, 4, 5).relu(), torch.randn(3, 6, 4, 5) * 3 + 1
    expected = np.mean([by_definition(*pair) for pair in zip(made, target, strict=True)])
    assert contextual_loss(made, target) == pytest.approx(expected, rel=1e-4)
    assert contextual_loss(target, made) != pytest.approx(expected, rel=0.05)


def test_a_small_shift_that_moves_l1_a_lot_barely_moves_it():
    photo = torch.tensor(data.gravel()[None, ::2, ::2] / 255.0).float()

    def patches(top, left):
        return functional.unfold(photo[None, :, top : top + 60, left : left + 60], 5)[..., None]

    target, shifted, unrelated = patches(8, 34), patches(11, 37), patches(68, 60)
    assert (shifted - target).abs().mean() > 0.4 * (unrelated - target).abs().mean()
    assert contextual_loss(shifted, target) < 0.05 * contextual_loss(unrelated, target)


def test_a_batch_keeps_no_position_by_position_matrix_and_loses_nothing_by_it():
    torch.manual_seed(0)
    made, target = torch.randn(2, 8, 56, 56, requires_grad=True), torch.randn(2, 8, 56, 56)
    kept = []
    with torch.autograd.graph.saved_tensors_hooks(
        lambda t: kept.append(t.numel()) or t, lambda t: t
    ):
        together = contextual_loss(made, target)
    assert max(kept) <= made.numel()
    alone = contextual_loss(made[:1], target[:1]) / 2 + contextual_loss(made[1:], target[1:]) / 2
    torch.testing.assert_close(together, alone)
    torch.testing.assert_close(*(torch.autograd.grad(loss, made) for loss in (together, alone)))


def test_large_maps_are_compared_at_the_same_random_places():
    torch.manual_seed(0)
    made = torch.randn(1, 8, 20, 20, requires_grad=True)
    assert contextual_loss(made, made, positions=30) < 1e-4
    contextual_loss(made, torch.randn(1, 8, 20, 20), positions=30).backward()
    assert 0 < made.grad.any(1).sum() <= 30
