"""A detector's training step: each real face beside its fake, both disturbed in the same way."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hifibench.core.arrays import Pixels
from hifibench.core.errors import InputError
from hifibench.media.degradations import downscale, jpeg
from hifibench.training.learner import Learner
from hifibench.training.step import Step
from hifibench.training.trainer import Trainer
from hifibench.weights.checkpoints import Header

from .backbones import classifier, freeze_all_but_norms_and_head
from .blending import MILD, recoloured, self_blend
from .examples import Examples
from .settings import DetectorSettings
from .trained import KIND


class DetectorTrainer(Trainer[Tensor]):
    fingerprint_version = 2

    def __init__(self, recipe: DetectorSettings, examples: Examples, device: str) -> None:
        self.recipe, self.examples = recipe, examples
        torch.manual_seed(recipe.seed)  # finding faces draws numbers too, unless they are cached
        design = recipe.network
        network = classifier(design.backbone, design.size, recipe.pretrained, design.blocks)
        if recipe.tune_only:
            freeze_all_but_norms_and_head(network)
        network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        tuned = [parameter for parameter in network.parameters() if parameter.requires_grad]
        optimiser = torch.optim.AdamW(
            tuned, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
        )
        self.learner = Learner(network, optimiser, recipe.ema)
        self.learners = {"detector": self.learner}
        self.fingerprint = examples.fingerprint

    def batch(self, step: Step) -> Tensor:
        """Real and fake in turn."""
        if step.batch_size % 2:
            raise InputError("a detector's batch_size must be even on each process: half is real")
        images: list[Pixels] = []
        for index in step.random.integers(len(self.examples.cases), size=step.batch_size // 2):
            real_example, fake = self.examples.cases[index]
            real = self.examples.crops.image(real_example)
            both = (
                (real.pixels, self.examples.crops.image(fake).pixels)
                if fake
                else self_blend(real, self.recipe.blending or MILD, step.random)
            )
            seed = step.random.integers(1 << 32)
            images += [_disturbed(face, np.random.default_rng(seed)) for face in both]
        size = (self.recipe.network.size,) * 2
        images = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images]
        return step.pinned(torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2))

    def learn(self, batch: Tensor, step: Step) -> Mapping[str, Tensor]:
        labels = torch.arange(len(batch), device=step.device) % 2
        with step.autocast():
            images = batch.to(step.device, non_blocking=True)
            logits = step.compiled(_logits)(self.learner.module, images)
        loss = functional.binary_cross_entropy_with_logits(logits, labels.float())
        step.optimise(self.learner, {"cross-entropy": loss})
        return {"loss": loss, "accuracy": ((logits > 0) == labels).float().mean()}

    def samples(self, step: Step) -> Sequence[Tensor]:
        images = self.batch(step)[:16] / 255
        return images[::2], images[1::2]

    def export(self, stage: str) -> tuple[Header, Mapping[str, Tensor]]:
        design = self.recipe.network.model_dump(exclude_none=True)
        header = Header(
            role="detector",
            kind=KIND,
            settings=design,
            trained_on=tuple(self.examples.people),
            trained_from=self.examples.origin,
        )
        return header, self.learner.average.state_dict()


def _logits(network: nn.Module, images: Tensor) -> Tensor:
    logits: Tensor = network(images / 255)
    return logits[:, 0].float()


def _disturbed(pixels: Pixels, random: np.random.Generator) -> Pixels:
    side = len(pixels)
    move = cv2.getRotationMatrix2D(
        (side / 2, side / 2), random.uniform(-8, 8), random.uniform(0.9, 1.15)
    )
    move[:, 2] = move[:, 2] + random.uniform(-0.05, 0.05, 2) * side
    pixels = cv2.flip(pixels, 1) if random.random() < 0.5 else pixels
    if (
        random.random() < 0.7
    ):  # resampling blurs, so some examples stay as the detector will see them
        pixels = cv2.warpAffine(pixels, move, (side, side), borderMode=cv2.BORDER_REFLECT)
    if random.random() < 0.3:
        pixels = downscale(pixels, random.uniform(1, 3))
    pixels = recoloured(pixels, random, 0.15)
    return jpeg(pixels, random.uniform(40, 100)) if random.random() < 0.5 else pixels
