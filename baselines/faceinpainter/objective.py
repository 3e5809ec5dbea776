"""Equations 11 and 20: each stage's weighted terms."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import l1_loss

from hifibench.training.step import Step

from ..common.adversarial import as_real
from .contextual import contextual_loss
from .encoders import Encoders, Target
from .losses import identity_loss, path_lengths, perceptual_loss, reconstruction_loss
from .settings import Losses
from .sfi import SfiNet

type Judge = Callable[[Tensor], Tensor]

_PATH_RATE = 0.01


class Objective(nn.Module):
    """`same` marks the pairs with X_s = X_t, and `identity` is the source's code."""

    def __init__(self, weights: Losses, encoders: Encoders) -> None:
        super().__init__()
        self.weights, self.encoders = weights, encoders
        self.first_features = encoders.features(weights.contextual_taps)
        self.second_features = encoders.features(weights.contextual_taps + weights.perceptual_taps)

    def first(
        self, swap: Tensor, identity: Tensor, target: Target, same: Tensor, judge: Judge
    ) -> dict[str, Tensor]:
        """Equation 11, less the path length."""
        expression, pose = self.encoders.geometry(swap)
        terms = self._shared(swap, identity, target.image, same, judge) | {
            "expression": l1_loss(expression, target.expression),
            "pose": l1_loss(pose, target.pose),
        }
        if self.weights.contextual:
            terms["contextual"] = self._contextual(*map(self.first_features, (swap, target.image)))
        return self._weighted(terms, {})

    def second(
        self, swap: Tensor, identity: Tensor, target: Tensor, same: Tensor, judge: Judge
    ) -> dict[str, Tensor]:
        """Equation 20."""
        made, real = map(self.second_features, (swap, target))
        count = len(self.weights.contextual_taps)
        terms = self._shared(swap, identity, target, same, judge) | {
            "contextual": self._contextual(made[:count], real[:count]),
            "perceptual": perceptual_loss(made[count:], real[count:], same),
        }
        return self._weighted(terms, self.weights.jr)

    def path(self, sfi: SfiNet, identity: Tensor, target: Target, step: Step) -> Tensor:
        """Equation 10, weighted for all the steps until it is next due. It moves the mean, a."""
        latents = sfi.latents(identity, target)
        swap = sfi.paint(latents, target)
        lengths = path_lengths(swap, latents, torch.randn_like(swap))
        # A plain mean at first, so that early steps are not pulled towards a length of zero.
        rate = max(_PATH_RATE, 1 / (1 + (step.number - 1) // self.weights.path_every))
        sfi.path_mean.lerp_(step.mean(lengths.mean()), rate)
        penalty = (lengths - sfi.path_mean).square().mean()
        return self.weights.path * self.weights.path_every * penalty

    def _shared(
        self, swap: Tensor, identity: Tensor, target: Tensor, same: Tensor, judge: Judge
    ) -> dict[str, Tensor]:
        return {
            "adversarial": as_real(judge(swap)),
            "identity": identity_loss(self.encoders.identity(swap), identity),
            "reconstruction": reconstruction_loss(swap, target, same),
        }

    def _contextual(self, made: list[Tensor], real: list[Tensor]) -> Tensor:
        return torch.stack([contextual_loss(*maps) for maps in zip(made, real, strict=True)]).mean()

    def _weighted(self, terms: Mapping[str, Tensor], own: Mapping[Any, float]) -> dict[str, Tensor]:
        weights = {name: own.get(name, getattr(self.weights, name)) for name in terms}
        return {name: weights[name] * term for name, term in terms.items() if weights[name]}
