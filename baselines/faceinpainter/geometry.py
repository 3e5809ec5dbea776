"""Where a face's landmarks and parts are, and batched warps between such places.

Coordinates run from −1 to 1 across an image, edge to edge, so they hold at every resolution.
"""

import torch
from torch import Tensor
from torch.nn import functional

from hifibench.networks.landmarks import MEAN_FACE

PARTS = ("left eye", "right eye", "nose", "mouth")

# 3DDFA's model is in micrometres, about another origin.
_LANDMARKS = torch.tensor(MEAN_FACE * 1e5 + (0, -3e3, 78e3), dtype=torch.float32)
# An eye's box takes in its brow, and the nose's its nostrils.
_PART_CENTRES = torch.stack([*_LANDMARKS[:3], _LANDMARKS[3:].mean(0)])
_PART_CENTRES[:, 1] += torch.tensor([8e3, 8e3, -5e3, 0])
_PART_SIDES = torch.tensor([42e3, 42e3, 28e3, 56e3])


def _project(points: Tensor, cameras: Tensor) -> Tensor:
    """Equation 2, for N×2×4 cameras."""
    return (cameras[:, None, :, :3] * points.to(cameras, non_blocking=True)[:, None]).sum(
        3
    ) + cameras[:, None, :, 3]


def landmarks(cameras: Tensor) -> Tensor:
    """N×5×2: the mean face's eyes, nose and mouth corners, as each camera sees them."""
    return _project(_LANDMARKS, cameras)


def part_boxes(cameras: Tensor) -> Tensor:
    """N × parts × (x, y, half the side)."""
    scale = cameras[:, :, :3].norm(dim=2).mean(1, keepdim=True).clamp(min=1e-6)
    halves = scale * _PART_SIDES.to(cameras, non_blocking=True) / 2
    return torch.cat([_project(_PART_CENTRES, cameras), halves[:, :, None]], dim=2)


def resample(images: Tensor, matrices: Tensor, side: int, padding: str = "border") -> Tensor:
    """Square images whose point p shows the given ones' point `matrices` · (p, 1)."""
    with torch.autocast(images.device.type, enabled=False):  # bf16 cannot address a pixel
        grid = functional.affine_grid(matrices, [len(images), 1, side, side], align_corners=False)
        return functional.grid_sample(images.float(), grid, "bilinear", padding, False)


def warp_onto(images: Tensor, points: Tensor, onto: Tensor) -> Tensor:
    """Move images by the affine map that best takes their N×K×2 `points` onto others."""
    # Least squares by hand, since torch's solvers wait for the GPU.
    points, onto = points.double(), onto.double()
    centres = points.mean(1, keepdim=True), onto.mean(1, keepdim=True)
    centred = onto - centres[1]
    a, b, _, d = (centred.mT @ centred).flatten(1).unbind(1)
    inverse = torch.stack([d, -b, -b, a], dim=1) / (a * d - b * b).clamp(min=1e-30)[:, None]
    linear = inverse.view(-1, 2, 2) @ centred.mT @ points
    matrices = torch.cat([linear, centres[0] - centres[1] @ linear], dim=1).mT.float()
    return resample(images, matrices, images.shape[3])


def _box_matrices(centres: Tensor, scales: Tensor) -> Tensor:
    zoom = torch.diag_embed(scales.expand(-1, 2))
    return torch.cat([zoom, centres[:, :, None]], dim=2)


def cut_patches(images: Tensor, boxes: Tensor, side: int) -> Tensor:
    """One box of each image, resized."""
    return resample(images, _box_matrices(boxes[:, :2], boxes[:, 2:]), side)


def paste_patches(patches: Tensor, boxes: Tensor, side: int) -> Tensor:
    """Images that hold each patch in its box, and zero elsewhere."""
    halves = boxes[:, 2:]
    return resample(patches, _box_matrices(-boxes[:, :2] / halves, 1 / halves), side, "zeros")
