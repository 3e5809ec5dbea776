import cv2
import numpy as np
import pytest
import torch

from hifibench.baselines.faceinpainter.augment import blur, move, recolour
from hifibench.baselines.faceinpainter.settings import Augmentation


def only(**limits):
    return Augmentation(**dict.fromkeys(Augmentation.model_fields, 0) | limits)


@pytest.fixture
def images():
    torch.manual_seed(0)
    return 0.3 + 0.3 * torch.rand(1, 3, 32, 32).expand(64, -1, -1, -1)


@pytest.mark.parametrize("augment", [move, recolour, blur])
def test_limits_of_zero_change_nothing(images, augment):
    torch.testing.assert_close(augment(images, only()), images)


def test_some_images_are_mirrored_and_the_rest_kept(images):
    flipped = move(images, only(flip=0.5))
    mirrored = (flipped - images.flip(3)).abs().amax((1, 2, 3)) < 1e-5
    assert 20 < mirrored.sum() < 44
    torch.testing.assert_close(flipped[~mirrored], images[~mirrored])


def test_rotations_and_crops_fill_their_limits():
    torch.manual_seed(0)
    ramp = torch.arange(32.0).expand(256, 1, 32, 32)
    moved = move(ramp, only(rotation=10, crop=0.2))[:, 0]
    across, down = moved[:, 16, 17] - moved[:, 16, 16], moved[:, 17, 16] - moved[:, 16, 16]
    angles, kept = down.atan2(across).rad2deg(), down.hypot(across)
    assert [angles.min(), angles.max()] == pytest.approx([-10, 10], abs=0.3)
    assert [kept.min(), kept.max()] == pytest.approx([0.8, 1], abs=0.01)


@pytest.mark.parametrize(
    ("name", "measure"),
    [
        ("brightness", lambda x: x.mean((1, 2, 3))),
        ("contrast", lambda x: x.std((1, 2, 3))),
        ("saturation", lambda x: (x[:, 0] - x[:, 2]).abs().mean((1, 2))),
        ("colour", lambda x: x[:, 1].mean((1, 2))),
    ],
)
def test_each_colour_change_fills_its_limit(images, name, measure):
    ratios = measure(recolour(images, only(**{name: 0.3}))) / measure(images)
    assert [ratios.min(), ratios.max()] == pytest.approx([0.7, 1.3], abs=0.04)


def test_blur_is_gaussian_and_spares_some_images(images):
    blurred = blur(images, only(blur=0.5, blur_sigma=0.05))
    change = (blurred - images).abs().mean((1, 2, 3))
    assert 20 < (change < 1e-6).sum() < 50
    plain, strongest = images[0, 0].numpy(), blurred[change.argmax(), 0].numpy()
    errors = [
        np.abs(cv2.GaussianBlur(plain, (11, 11), s, borderType=cv2.BORDER_REPLICATE) - strongest)
        for s in np.linspace(1.2, 1.6, 200)
    ]
    assert min(error.max() for error in errors) < 2e-4
