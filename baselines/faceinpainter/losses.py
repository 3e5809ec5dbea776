"""The terms of Equations 11 and 20. Images are RGB in 0…1, and each term is a batch's mean."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional


def identity_loss(made: Tensor, source: Tensor) -> Tensor:
    """Equations 4 and 16."""
    return 1 - functional.cosine_similarity(made.float(), source.float()).mean()


def reconstruction_loss(made: Tensor, target: Tensor, same: Tensor) -> Tensor:
    """Equations 8 and 17, as a mean over pixels in −1…1."""
    squares = (2 * (made.float() - target)).square().mean((1, 2, 3))
    return (same * squares / 2).mean()


def perceptual_loss(made: Sequence[Tensor], target: Sequence[Tensor], same: Tensor) -> Tensor:
    """Equation 18, with each layer's norm as a root mean square."""
    distances = [
        (ours.float() - theirs.float()).flatten(1).norm(dim=1) / math.sqrt(ours[0].numel())
        for ours, theirs in zip(made, target, strict=True)
    ]
    return (same * torch.stack(distances).mean(0)).mean()


def path_lengths(images: Tensor, latents: Tensor, probe: Tensor) -> Tensor:
    """‖Jᵀy‖ of Equation 10 for the probe y, scaled as in StyleGAN2, whose images span −1…1."""
    response = (2 * images * probe).sum() / math.sqrt(probe[0, 0].numel())
    (gradient,) = torch.autograd.grad(response, latents, create_graph=True)
    lengths: Tensor = gradient.float().flatten(1).norm(dim=1)
    return lengths / math.sqrt(latents.shape[1])
