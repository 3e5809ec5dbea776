"""FaceInpainter's two stages in the training loop."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Adam

from hifibench.cache.store import Cache
from hifibench.core.hashing import seed_of
from hifibench.training.learner import Learner
from hifibench.training.step import Step
from hifibench.training.trainer import Trainer
from hifibench.weights.checkpoints import Header
from hifibench.weights.store import fingerprint

from ..common.adversarial import Discriminator, train_discriminator
from ..common.data import TrainingFaces
from ..common.frozen import require_weights
from ..common.layers import blend, placed, rescale
from .augment import blur, move, recolour
from .checkpoint import adopt, packed
from .encoders import Encoders, Target
from .objective import Objective
from .settings import FaceInpainterSettings
from .sfi import SfiNet
from .survey import Survey
from .swapper import Swapper

_BETA2 = 0.99
_SHOWN = 8


class Batch(NamedTuple):
    source: Tensor
    target: Tensor
    foreground: Tensor
    identity: Tensor  # the source's
    own_identity: Tensor  # the target's
    same: Tensor  # whether X_s = X_t


class FaceInpainterTrainer(Trainer[Batch]):
    fingerprint_version = 2

    def __init__(
        self, recipe: FaceInpainterSettings, root: Path, cache: Cache, device: str
    ) -> None:
        self.recipe, layout = recipe, recipe.generator
        helpers = layout.recogniser, layout.regressor, layout.masks.parser, layout.backbone
        require_weights(*helpers)
        encoders = Encoders(layout)
        torch.manual_seed(recipe.seed)  # whatever building the helpers drew
        self.swapper = swapper = Swapper(layout, encoders)
        self.objective = Objective(recipe.losses, encoders)
        placed(nn.ModuleList([swapper, self.objective]), device)
        first = adopt(recipe.first_stage, swapper) if recipe.first_stage else None
        networks = {"sfi": None if recipe.first_stage else swapper.sfi, "jr": swapper.jr}
        trained = {stage: network for stage, network in networks.items() if network}
        critics = {stage: self._discriminator(stage, device) for stage in trained}

        self.faces = faces = TrainingFaces(root, recipe.data, layout.framing, cache, device)
        self._people = sorted({*faces.people, *(first.trained_on if first else ())})
        self._origin = sorted({*faces.origin, *(first.trained_from if first else ())})
        self._identities = faces.codes(encoders.recogniser)
        self._masks = faces.masks(encoders.masker)
        frozen = [fingerprint(part, cache) for part in (*helpers, recipe.data.finder) if part]
        made_by = faces.fingerprint, frozen, layout.framing.model_dump(mode="json")
        first_digest = recipe.first_stage and cache.digest(recipe.first_stage)
        self.fingerprint = faces.fingerprint, [part["weights"] for part in frozen], first_digest
        survey = Survey(faces, self._masks, recipe.surveyed, cache, device, made_by)
        survey.fill(swapper, trained.values())

        self.stages = tuple(trained)
        self.learners = {stage: self._learner(network) for stage, network in trained.items()}
        self.learners |= {f"{stage}_discriminator": critic for stage, critic in critics.items()}
        for stage in self.stages:  # from here on, the swapper is the one that users get
            setattr(swapper, stage, self.learners[stage].average)

    def _learner(self, network: nn.Module) -> Learner[nn.Module]:
        rates, groups = self.recipe.rates, []
        for name, part in network.named_children():
            equalised = isinstance(network, SfiNet) and name != "encoder"
            rate = rates.stylegan if equalised else rates.plain
            groups.append({"params": list(part.parameters()), "lr": rate})
        optimiser = Adam(groups, betas=(float(rates.momentum), _BETA2), fused=True)
        return Learner(network, optimiser, self.recipe.ema)

    def _discriminator(self, stage: str, device: str) -> Learner[nn.Module]:
        critic, size = self.recipe.discriminator, self.recipe.generator.framing.size
        torch.manual_seed(seed_of(self.recipe.seed, stage))  # whichever other stage is trained
        network = Discriminator(size // 2 if stage == "sfi" else size, critic.width, critic.widest)
        placed(network, device)
        optimiser = Adam(network.parameters(), critic.learning_rate, (0.0, _BETA2), fused=True)
        return Learner(network, optimiser)

    def begin(self, stage: str) -> None:
        self.swapper.sfi.eval()  # without an average, it is the network that was trained
        self.learners[stage].module.train()

    def batch(self, step: Step) -> Batch:
        faces, part = self.faces, self.swapper.encoders.recogniser.part
        count = math.ceil(step.batch_size * (self.recipe.jr_batch if step.stage == "jr" else 1))
        sources, targets, alike = faces.pairs(step.random, count, self.recipe.same_image)
        same = np.arange(count) < alike
        sources = np.where(same, targets, sources)
        drawn = sources, targets, *step.random.integers(len(faces), size=(2, count))
        identity, own, one, other = (part(self._identities(i), "identity") for i in drawn)
        # The identity loss needs no image of a source, so a few people can stand for many.
        identity += self.recipe.invention * (one - other) * torch.from_numpy(~same)[:, None]
        images = faces.images(sources), faces.images(targets), self._masks(targets)
        return Batch(*map(step.pinned, (*images, identity, own, torch.from_numpy(same))))

    def learn(self, batch: Batch, step: Step) -> Mapping[str, Tensor]:
        batch = Batch(*(tensor.to(step.device, non_blocking=True) for tensor in batch))
        limits, losses = self.recipe.augmentation, self.recipe.losses
        moved = move(torch.cat([batch.target, batch.foreground], dim=1), limits)
        sharp, real = recolour(moved[:, :3], limits), recolour(move(batch.source, limits), limits)
        small = blur(rescale(sharp, 0.5), limits)
        batch = batch._replace(target=sharp, foreground=moved[:, 3:])
        learner, critic = self.learners[step.stage], self.learners[f"{step.stage}_discriminator"]
        network = learner.module
        with step.autocast():
            forward = step.compiled(_forward)
            target, swap, terms = forward(
                self.swapper, self.objective, network, critic.module, batch, small
            )
        if isinstance(network, SfiNet):
            real = blur(rescale(real, 0.5), limits)
            if losses.path and step.every(losses.path_every):
                half = max(1, step.batch_size // 2)
                terms["path"] = self.objective.path(
                    network, batch.identity[:half], target.first(half), step
                )
        step.optimise(learner, terms)
        return terms | train_discriminator(critic, real, swap, step, losses.r1, losses.r1_every)

    def samples(self, step: Step) -> Sequence[Tensor]:
        """Sources, targets and stage one's swaps. Stage two adds ΔX and its own."""
        batch = Batch(*(tensor[-_SHOWN:].to(step.device) for tensor in self.batch(step)))
        swapper = self.swapper
        target = swapper.encoders.target(rescale(batch.target, 0.5), batch.foreground)
        if step.stage == "sfi" or swapper.jr is None:
            return batch.source, batch.target, swapper.sfi(batch.identity, target)
        draft = swapper.draft(batch.identity, batch.own_identity, target)
        residual = [] if draft.residual is None else [draft.residual + 0.5]
        refined = _composed(swapper, swapper.jr(draft), target, batch.target)
        return batch.source, batch.target, draft.swap, *residual, refined

    def export(self, stage: str) -> tuple[Header, Mapping[str, Tensor]]:
        return packed(self.swapper, stage == "jr", self._people, self._origin)


def _forward(
    swapper: Swapper,
    objective: Objective,
    network: nn.Module,
    judge: nn.Module,
    batch: Batch,
    small: Tensor,
) -> tuple[Target, Tensor, dict[str, Tensor]]:
    """The swaps and their terms. `small` is the target as SFI-Net gets it, which may be blurred."""
    target = swapper.encoders.target(small, batch.foreground)
    if isinstance(network, SfiNet):
        swap = network(batch.identity, target)
        return target, swap, objective.first(swap, batch.identity, target, batch.same, judge)
    refined = network(swapper.draft(batch.identity, batch.own_identity, target))
    swap = _composed(swapper, refined, target, batch.target)
    # The blur stays out of what JR-Net is to match, so that it learns to undo it.
    return target, swap, objective.second(swap, batch.identity, batch.target, batch.same, judge)


def _composed(swapper: Swapper, refined: Tensor, target: Target, backdrop: Tensor) -> Tensor:
    mask = swapper.redrawn(target)
    return refined if mask is None else blend(mask, refined, backdrop)
