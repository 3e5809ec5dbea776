"""HifiFace in the training loop."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

from hifibench.cache.store import Cache
from hifibench.core.arrays import Array
from hifibench.training.learner import Learner
from hifibench.training.step import Step
from hifibench.training.trainer import Trainer
from hifibench.weights.checkpoints import Header
from hifibench.weights.store import fingerprint

from ..common.adversarial import Discriminator, train_discriminator
from ..common.backbones import Backbone
from ..common.data import TrainingFaces
from ..common.frozen import Frozen, require_weights
from ..common.layers import placed
from ..common.masks import Masker
from ..common.morphable import MorphableModel
from .identity import ShapeAwareIdentity
from .losses import Batch, Objective
from .network import GeneratorNet
from .settings import HifiFaceSettings
from .swapper import packed

_SHOWN = 8


class HifiFaceTrainer(Trainer[Batch]):
    def __init__(self, recipe: HifiFaceSettings, root: Path, cache: Cache, device: str) -> None:
        self.recipe, layout = recipe, recipe.generator
        regressor = layout.regressor if layout.coefficients else None
        morphable = recipe.morphable if regressor else None
        helpers = layout.recogniser, regressor, morphable, recipe.masks.parser, recipe.perceptual
        require_weights(*helpers)
        self.faces = faces = TrainingFaces(root, recipe.data, layout.framing, cache, device)

        self.identity = identity = ShapeAwareIdentity(
            layout,
            Frozen(layout.recogniser, layout.framing),
            Frozen(regressor, layout.framing) if regressor else None,
        )
        assert isinstance(recipe.perceptual, Backbone)
        perceptual, masker = recipe.perceptual.distance(), Masker(recipe.masks, layout.framing)
        landmarks = None
        if isinstance(morphable, MorphableModel) and identity.regressor:
            landmarks = morphable.landmarks(identity.regressor)
        torch.manual_seed(recipe.seed)  # whatever building the helpers drew
        generator = GeneratorNet(layout, identity.width())
        critic = recipe.discriminator
        discriminator = Discriminator(layout.framing.size, critic.width, critic.widest)
        placed(nn.ModuleList([identity, perceptual, masker, generator, discriminator]), device)

        self._embeddings, self._masks = faces.identities(identity.recogniser), faces.masks(masker)
        self._coefficients = faces.codes(identity.regressor) if identity.regressor else None
        self.objective = Objective(
            recipe.losses, identity, landmarks and landmarks.to(device), perceptual, discriminator
        )
        self.generator = Learner(generator, self._adam(generator, recipe.learning_rate), recipe.ema)
        self.discriminator = Learner(discriminator, self._adam(discriminator, critic.learning_rate))
        self.learners = {"generator": self.generator, "discriminator": self.discriminator}
        self.fingerprint = faces.fingerprint, [fingerprint(h, cache) for h in helpers if h]

    def _adam(self, module: nn.Module, rate: float) -> torch.optim.Optimizer:
        betas = float(self.recipe.betas[0]), float(self.recipe.betas[1])
        return torch.optim.Adam(module.parameters(), rate, betas, fused=True)

    def batch(self, step: Step) -> Batch:
        """Every process draws the whole batch and takes its share, so their number is moot."""
        recipe, own = self.recipe, slice(step.rank, None, step.processes)
        random = replace(step, rank=0).random
        sources, targets, same = self.faces.pairs(random, recipe.batch_size, recipe.same_identity)
        return self._batch(sources[own], targets[own], len(range(same)[own])).map(step.pinned)

    def _batch(self, sources: Array, targets: Array, same: int) -> Batch:
        def codes(faces: Array) -> tuple[Tensor, Tensor]:
            none = torch.zeros(len(faces), 0)
            return self._embeddings(faces), self._coefficients(
                faces
            ) if self._coefficients else none

        target = self.faces.images(targets)
        truth = self.faces.enhanced(targets) if self.recipe.data.enhanced else target
        return Batch(*codes(sources), *codes(targets), target, truth, self._masks(targets), same)

    def learn(self, batch: Batch, step: Step) -> Mapping[str, Tensor]:
        batch = batch.map(lambda tensor: tensor.to(step.device, non_blocking=True))
        losses, objective = self.recipe.losses, step.compiled(Objective.__call__)
        with step.autocast():
            cycle = losses.cycle_every * step.every(losses.cycle_every)
            result, terms = objective(self.objective, self.generator.module, batch, cycle)
        step.optimise(self.generator, terms)
        judged = train_discriminator(
            self.discriminator, batch.truth, result.image, step, losses.r1, losses.r1_every
        )
        return {**terms, **judged, "mask_area": result.mask.mean()}

    def samples(self, step: Step) -> Sequence[Tensor]:
        sources, targets, _ = self.faces.pairs(step.random, min(step.batch_size, _SHOWN), 0)
        source, target = (self.faces.images(faces).to(step.device) for faces in (sources, targets))
        result = self.generator.average(target, self.identity(source, target))
        return source, target, result.image, result.mask

    def export(self, stage: str) -> tuple[Header, Mapping[str, Tensor]]:
        regressor = self.identity.regressor
        header, tensors = packed(
            self.recipe.generator,
            self.faces.people,
            generator=self.generator.average.state_dict(),
            recogniser=self.identity.recogniser.packed(),
            regressor=regressor.packed() if regressor else {},
        )
        return header.model_copy(update={"trained_from": self.faces.origin}), tensors
