"""HifiFace-256 against eager float32, on seeded weights: python benchmarks/generators.py SCRATCH"""

import os
import sys
import timeit
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from hifibench.cache.store import Cache
from hifibench.faces.face import Face, FaceImage
from hifibench.methods.architecture import Architecture
from hifibench.methods.method import SwapInput
from hifibench.training.recipe import load_recipe
from hifibench.training.step import Step

BATCH = 2


def seconds(function: Callable[[], object], repeat: int) -> float:
    return min(timeit.repeat(function, number=1, repeat=repeat + 1)[1:])


def training_step(data: Path, changes: dict, eager: bool) -> tuple[float, object]:
    recipe = load_recipe(
        "hififace-256", (changes | {"precision": "fp32" if eager else "bf16"}).items()
    )
    with Cache() as cache:
        trainer = recipe.prepare(data, cache, "cpu")
    step = Step(recipe, "train", 1, torch.device("cpu"))
    batch = trainer.batch(step)
    if eager:
        for module in (trainer.generator.module, trainer.discriminator.module, trainer.identity):
            module.to(memory_format=torch.contiguous_format)
        batch = replace(batch, target=batch.target.contiguous(), truth=batch.truth.contiguous())
    return seconds(lambda: trainer.learn(batch, step), 1), trainer.export("train")


def inference(header, tensors) -> None:
    architecture, path = Architecture.named(header.kind, **header.settings), Path("seeded")
    module, swap = (
        architecture.build(tensors, path).eval(),
        architecture.load(tensors, path, "cpu", export=True),
    )
    module.to(memory_format=torch.contiguous_format)
    pixels = np.random.default_rng(0).integers(0, 256, (256, 256, 3), np.uint8)
    image, images = (
        FaceImage(pixels, Face.around(np.array(architecture.crop().template))),
        torch.rand(2, 1, 3, 256, 256),
    )
    with torch.inference_mode():
        slow = seconds(lambda: module(*images), 3)
    quick = seconds(lambda: swap([SwapInput("", image, image, None)]), 3)
    print(f"one swap: {quick:.2f} s, eager float32 {slow:.2f} s: {slow / quick:.2f}×")


if __name__ == "__main__":
    scratch = Path(sys.argv[1]).absolute()
    os.environ |= {
        "HIFIBENCH_WEIGHTS": str(scratch / "weights"),
        "HIFIBENCH_CACHE": str(scratch / "cache"),
    }
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from support.miniature import write_miniature
    from support.seeded_weights import hififace_stand_ins

    (scratch / "miniature").mkdir(parents=True, exist_ok=True)
    faces = write_miniature(scratch / "miniature") / "faces"
    settings = {"batch_size": BATCH, "data": {"smallest": 0}, **hififace_stand_ins(scratch)}
    (eager_step, _), (own_step, checkpoint) = (
        training_step(faces, settings, eager) for eager in (True, False)
    )
    print(
        f"a step of batch {BATCH}: {own_step:.1f} s, "
        f"eager float32 {eager_step:.1f} s: {eager_step / own_step:.2f}×"
    )
    inference(*checkpoint)
