"""Equations 4 to 10. A norm over pixels is their mean, and every term is a mean over the pairs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import l1_loss

from ..common.adversarial import as_real
from ..common.layers import rescale
from .identity import ShapeAwareIdentity
from .network import Result
from .settings import Losses


@dataclass(frozen=True)
class Batch:
    source_embedding: Tensor
    source_coefficients: Tensor
    target_embedding: Tensor
    target_coefficients: Tensor
    target: Tensor  # what the generator sees
    truth: Tensor  # I_t in the losses: the same, or its restored copy
    mask: Tensor  # M_tar
    same: int  # this many of the first pairs show one person

    def map(self, change: Callable[[Tensor], Tensor]) -> Self:
        changed: dict[str, Any] = {k: change(v) for k, v in vars(self).items() if k != "same"}
        return replace(self, **changed)


@dataclass(frozen=True)
class Objective:
    weights: Losses
    identity: ShapeAwareIdentity
    landmarks: Callable[[Tensor], Tensor] | None  # from coefficients, if there is a morphable model
    perceptual: Callable[[Tensor, Tensor], Tensor]
    discriminator: Callable[[Tensor], Tensor]

    def __call__(
        self, generator: nn.Module, batch: Batch, cycle: float = 1
    ) -> tuple[Result, dict[str, Tensor]]:
        """The swaps and the weighted terms. `cycle` scales that term; 0 spares its second pass."""
        identity, weights = self.identity, self.weights
        fused = identity.fuse(batch.source_coefficients, batch.target_coefficients)
        result = generator(batch.target, identity.join(fused, batch.source_embedding), batch.truth)
        coefficients = identity.regress(result.image)
        terms = {
            "shape": self._shape(fused, coefficients),
            "identity": self._identity(batch, result.image),
            "segmentation": _at_both_sizes(result.mask, result.low_mask, batch.mask),
            **self._supervised(batch, result),
            "adversarial": as_real(self.discriminator(result.image)),
        }
        if weights.low:
            terms["shape"] += weights.low * self._shape(fused, identity.regress(result.low))
            terms["identity"] += weights.low * self._identity(batch, result.low)
        if cycle and weights.cycle:
            # The target gives its identity back to the swap, which now plays the target's part.
            back = identity.fuse(batch.target_coefficients, coefficients.detach())
            restored = generator(result.image, identity.join(back, batch.target_embedding)).image
            terms["cycle"] = cycle * l1_loss(restored, batch.truth)
        weighted = {name: getattr(weights, name) * term for name, term in terms.items()}
        return result, {name: term for name, term in weighted.items() if getattr(weights, name)}

    def _shape(self, fused: Tensor, coefficients: Tensor) -> Tensor:
        if (regressor := self.identity.regressor) is None:
            return fused.new_zeros(())
        if self.landmarks is not None:
            return (self.landmarks(fused) - self.landmarks(coefficients)).abs().sum(2).mean()
        names = self.identity.layout.coefficients
        return l1_loss(regressor.part(coefficients, *names), regressor.part(fused, *names))

    def _identity(self, batch: Batch, images: Tensor) -> Tensor:
        rows = batch.source_embedding, self.identity.embed(images)
        source, swap = (self.identity.recogniser.part(row, "identity") for row in rows)
        return 1 - torch.cosine_similarity(source, swap).mean()

    def _supervised(self, batch: Batch, result: Result) -> dict[str, Tensor]:
        """Only a pair of one person has a true answer. The others count as 0."""
        if not batch.same:
            return dict.fromkeys(("reconstruction", "perceptual"), batch.truth.new_zeros(()))
        image, low, truth = (x[: batch.same] for x in (result.image, result.low, batch.truth))
        share = batch.same / len(batch.truth)
        return {
            "reconstruction": share * _at_both_sizes(image, low, truth),
            "perceptual": share * self.perceptual(image, truth).mean(),
        }


def _at_both_sizes(full: Tensor, low: Tensor, truth: Tensor) -> Tensor:
    return l1_loss(full, truth) + l1_loss(low, rescale(truth, low.shape[-1] / truth.shape[-1]))
