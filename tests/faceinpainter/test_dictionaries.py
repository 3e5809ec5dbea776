"""Dictionary feature transfer, and the warps that it and ΔX rest on."""

import cv2
import numpy as np
import torch

from hifibench.baselines.faceinpainter.dictionaries import FeatureTransfer, match, standardise
from hifibench.baselines.faceinpainter.geometry import cut_patches, paste_patches, warp_onto


def box(left, top, side, within):
    return [(2 * left + side) / within - 1, (2 * top + side) / within - 1, side / within]


def test_matching_finds_a_planted_atom_and_gives_it_the_patchs_style():
    torch.manual_seed(0)
    atoms = standardise(torch.randn(50, 4, 6, 6))[0]
    planted = atoms[[31, 7]] * (1 + 3 * torch.rand(2, 4, 1, 1)) + 5 * torch.randn(2, 4, 1, 1)
    found = match(planted + 0.2 * torch.randn_like(planted), atoms)
    torch.testing.assert_close(found, planted, atol=0.25, rtol=0)


def test_matching_equals_restyling_every_atom_for_every_patch():
    torch.manual_seed(0)
    raw, patches = torch.randn(20, 4, 5, 5) + 1, torch.randn(16, 4, 5, 5) * torch.rand(16, 4, 1, 1)
    for patch, found in zip(patches + 2, match(patches + 2, standardise(raw)[0]), strict=True):
        spread = (patch.var((1, 2), correction=0, keepdim=True) + 1e-5).sqrt()
        restyled = torch.nn.functional.instance_norm(raw) * spread + patch.mean((1, 2), True)
        torch.testing.assert_close(found, restyled[(restyled * patch).sum((1, 2, 3)).argmax()])


def test_each_image_is_cut_and_pasted_at_its_own_box():
    images = torch.rand(2, 3, 16, 16)
    boxes = torch.tensor([box(2, 5, 4, 16), box(9, 1, 4, 16)])
    patches = cut_patches(images, boxes, 4)
    torch.testing.assert_close(
        patches, torch.stack([images[0, :, 5:9, 2:6], images[1, :, 1:5, 9:13]])
    )
    expected = torch.zeros_like(images)
    expected[0, :, 5:9, 2:6], expected[1, :, 1:5, 9:13] = patches
    torch.testing.assert_close(paste_patches(patches, boxes, 16), expected)


def test_transfer_adds_the_planted_atom_at_its_part_by_its_confidence():
    torch.manual_seed(0)
    transfer = FeatureTransfer(atoms=5, channels=3, side=32, width=4)
    for part, side, trust in zip(transfer.parts, (5, 5, 3, 6), (-50, -50, -50, 0), strict=True):
        part.atoms.copy_(standardise(torch.randn(5, 3, side, side))[0].flatten(1))
        part.confidence[-1].weight.data.zero_()
        part.confidence[-1].bias.data.fill_(trust)
    features = torch.randn(1, 3, 32, 32)
    features[0, :, 20:26, 13:19] = 2 * transfer.parts[3].atoms[2].view(3, 6, 6) + 1
    boxes = [box(5, 5, 5, 32), box(22, 5, 5, 32), box(14, 12, 3, 32), box(13, 20, 6, 32)]
    expected = features.clone()
    expected[0, :, 20:26, 13:19] *= 1.5  # only the mouth is trusted, and by a half
    restored = transfer.restore(features, torch.tensor([boxes]))
    torch.testing.assert_close(restored, expected, atol=1e-4, rtol=0)


def test_the_landmark_warp_is_opencvs():
    rng = np.random.default_rng(0)
    image = cv2.GaussianBlur(rng.random((32, 32), np.float32), (0, 0), 1)
    matrix = np.array([[1.1, 0.1, -2], [-0.05, 0.9, 3]])
    points = rng.uniform(5, 25, (5, 2))
    pairs = [(p[None] + 0.5) / 16 - 1 for p in (points, points @ matrix[:, :2].T + matrix[:, 2])]
    warped = warp_onto(torch.tensor(image)[None, None], *map(torch.tensor, pairs))
    expected = cv2.warpAffine(image, matrix, (32, 32), borderMode=cv2.BORDER_REPLICATE)
    np.testing.assert_allclose(warped[0, 0], expected, atol=0.005)
