"""A residual discriminator and the logistic objective with R1, after StarGAN v2 (Choi 2020)."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from hifibench.training.learner import Learner
from hifibench.training.step import Step

from .layers import activate, conv, rescale


class _Halving(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.conv1, self.conv2 = conv(before, before), conv(before, after)
        self.shortcut = (
            nn.Identity() if before == after else nn.Conv2d(before, after, 1, bias=False)
        )

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.conv2(activate(rescale(self.conv1(activate(x)), 0.5)))
        return y.add(self.shortcut(rescale(x, 0.5))) / math.sqrt(2)


class Discriminator(nn.Module):
    """From N×3×size×size in 0…1 to N float32 logits. Widths double from `width` to `widest`."""

    def __init__(self, size: int, width: int, widest: int = 512) -> None:
        super().__init__()
        halvings = int(math.log2(size / 4))
        widths = [min(width << level, widest) for level in range(halvings + 1)]
        self.layers = nn.Sequential(
            conv(3, widths[0]),
            *(_Halving(before, after) for before, after in pairwise(widths)),
            nn.LeakyReLU(0.2),
            nn.Conv2d(widths[-1], widths[-1], size >> halvings),
            nn.LeakyReLU(0.2),
            nn.Conv2d(widths[-1], 1, 1),
        )
        initialise(self)

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.layers(images * 2 - 1)
        return logits.flatten().float()


def initialise(module: nn.Module) -> None:
    """He's initialisation for every convolution."""
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


def as_real(logits: Tensor) -> Tensor:
    """−log D. On fakes, it is the generator's non-saturating loss."""
    return functional.softplus(-logits).mean()


def as_fake(logits: Tensor) -> Tensor:
    """−log(1 − D)."""
    return functional.softplus(logits).mean()


def r1_penalty(logits: Tensor, images: Tensor) -> Tensor:
    """½‖∇D‖² on real images in 0…1 that require a gradient, by pixels in −1…1 as is usual."""
    (gradient,) = torch.autograd.grad(logits.sum(), images, create_graph=True)
    return (gradient.float() / 2).square().sum((1, 2, 3)).mean() / 2


def train_discriminator(
    learner: Learner[nn.Module], real: Tensor, fake: Tensor, step: Step, r1: float, r1_every: int
) -> dict[str, Tensor]:
    """Take one step, and return its terms."""
    penalised = r1 > 0 and step.every(r1_every)
    real = real.detach().requires_grad_(penalised)
    with step.autocast():
        judge = step.compiled(_judge)
        on_real = (_judge if penalised else judge)(learner.module, real)  # R1 differentiates twice
        on_fake = judge(learner.module, fake.detach())
    terms = {"d_real": as_real(on_real), "d_fake": as_fake(on_fake)}
    if penalised:
        terms["r1"] = r1 * r1_every * r1_penalty(on_real, real)
    step.optimise(learner, terms)
    return terms


def _judge(discriminator: nn.Module, images: Tensor) -> Tensor:
    logits: Tensor = discriminator(images)
    return logits
