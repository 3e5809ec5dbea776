"""Under torchrun: train a recipe, and save what each process then holds and last drew."""

import os
import sys
from pathlib import Path

from safetensors.torch import save_file
from support.generators import gradients_in

from hifibench.baselines.faceinpainter.trainer import FaceInpainterTrainer
from hifibench.baselines.hififace.trainer import HifiFaceTrainer
from hifibench.cli.main import main
from hifibench.weights.checkpoints import prefixed

LEARN = {kind: kind.learn for kind in (HifiFaceTrainer, FaceInpainterTrainer)}


def learn_and_save(trainer, batch, step):
    logged = LEARN[type(trainer)](trainer, batch, step)
    tensors = {"target": batch.target}
    if (step.stage, step.number, step.rank) == (trainer.stages[0], 1, 0):
        save_file(gradients_in(trainer), "first-gradients.safetensors")
    for name, learner in trainer.learners.items():
        tensors |= prefixed(name, learner.state())
    tensors = {key: tensor.contiguous() for key, tensor in tensors.items()}
    save_file(tensors, Path(f"rank-{os.environ['RANK']}.safetensors"))
    return logged


if __name__ == "__main__":
    for kind in LEARN:
        kind.learn = learn_and_save
    main(sys.argv[1:])
