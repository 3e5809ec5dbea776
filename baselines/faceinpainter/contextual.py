"""The contextual loss (Mechrez et al. 2018), which compares features wherever they lie."""

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

_AFFINITIES_AT_ONCE = 2**24  # one image of 64² positions: 67 MB a matrix


def contextual_loss(
    made: Tensor, target: Tensor, bandwidth: float = 0.5, positions: int = 65**2
) -> Tensor:
    """Equations 9 and 15 for one layer: the batch's mean of −log CX, on N×C×H×W features.

    Larger maps are compared at `positions` random places. The position × position matrices are
    made for a few images at a time, and again for the backward pass, so that their memory does
    not grow with the batch.
    """
    made, target = made.flatten(2).float(), target.flatten(2).float()
    if made.shape[2] > positions:
        kept = torch.randperm(made.shape[2], device=made.device)[:positions]
        made, target = made[:, :, kept], target[:, :, kept]
    together = max(1, _AFFINITIES_AT_ONCE // made.shape[2] ** 2)
    if together >= len(made):
        return -_similarity(made, target, bandwidth).log().mean()
    similarities = [
        checkpoint(_similarity, *pair, bandwidth, use_reentrant=False, preserve_rng_state=False)
        for pair in zip(made.split(together), target.split(together), strict=True)
    ]
    return -torch.cat(similarities).log().mean()


def _similarity(made: Tensor, target: Tensor, bandwidth: float) -> Tensor:
    centre = target.mean(2, keepdim=True)
    made, target = functional.normalize(made - centre), functional.normalize(target - centre)
    with torch.autocast(made.device.type, enabled=False):  # near matches need float32
        distances = ((1 - made.mT @ target) / 2).clamp(min=0)
    relative = distances / (distances.amin(2, keepdim=True) + 1e-5)
    return (relative / -bandwidth).softmax(2).amax(1).mean(1)
