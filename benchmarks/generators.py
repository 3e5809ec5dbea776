"""A full-size recipe's speed: python benchmarks/generators.py SCRATCH MODEL DATA

It trains by the real loop, and then swaps with the checkpoint. The frozen helpers are seeded.
"""

import argparse
import os
import pickle
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torchvision.models import vgg

from hifibench.core.precision import full_precision
from hifibench.core.workers import Workers
from hifibench.faces.finder import Finder, with_largest_face
from hifibench.media.images import read_image
from hifibench.methods.method import Method, SwapInput
from hifibench.training.loop import train
from hifibench.training.recipe import load_recipe

sys.path.append(str(Path(__file__).parents[1] / "tests"))

CYCLE = 16  # steps, within which every lazy regulariser is due


def stand_ins(scratch: Path, model: str) -> dict:
    from parity import seeded
    from support.seeded_weights import add_seeded, hififace_stand_ins

    if model == "hififace":
        return hififace_stand_ins(scratch)
    add_seeded("arcface", "bisenet")
    torch.manual_seed(0)
    layers = vgg.make_layers(vgg.cfgs["E"])
    for layer in layers:
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    torch.save(layers.state_dict(prefix="features."), scratch / "vgg19.pth")
    seeded.write("3ddfa-mb1", scratch / "3ddfa.pth")
    mean, deviation = np.zeros(62, np.float32), np.full(62, 1e-5, np.float32)  # a frontal camera
    mean[[0, 5, 10]], mean[[3, 7]], deviation[[3, 7]] = 5e-4, (60, 70), 1
    (scratch / "3ddfa.pkl").write_bytes(pickle.dumps({"mean": mean, "std": deviation}, 3))
    regressor = {"kind": "3ddfa", "files": [scratch / "3ddfa.pth", scratch / "3ddfa.pkl"]}
    return {
        "generator.backbone": {"kind": "vgg19", "files": scratch / "vgg19.pth"},
        "generator.regressor": regressor,
    }


def report_training(out: Path, batch_size: int) -> None:
    """The first cycle is left out of the speed, since it compiles."""
    logs = EventAccumulator(str(out / "logs")).Reload()
    speeds = {}
    for tag in logs.Tags()["scalars"]:
        events = logs.Scalars(tag)
        print(
            f"{tag}:",
            *(f"{event.value:.3g}" for event in events[:: -max(1, len(events) // 6)][::-1]),
        )
        seconds = np.median(np.diff([event.wall_time for event in events]))
        speeds[tag.partition("/")[0]] = CYCLE * batch_size / seconds
    for stage, speed in speeds.items():
        print(f"{stage}: trains on {speed:.1f} images a second")


def report_swaps(checkpoint: Path, data: Path, device: str, precision: str, batch: int) -> None:
    """From frames in memory to whole frames in memory, by as many threads as a run has."""
    find = Finder.named("mtcnn").on_device(device)
    images = [with_largest_face(read_image(p), find, device) for p in sorted(data.glob("*/*"))[:8]]
    inputs = [SwapInput("", images[n % 8], images[n // 8 % 8], None, n % 8) for n in range(batch)]
    swap = Method.named("checkpoint", path=checkpoint, precision=precision).inference(device)
    with full_precision(), Workers(4) as workers:
        swap(inputs)
        start, done = time.perf_counter(), 0
        while time.perf_counter() < start + 3:
            done += sum(map(len, workers.map(swap, [inputs] * 8)))
    speed = done / (time.perf_counter() - start)
    print(f"{precision}, {batch} at a time: {speed:.1f} swaps a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("model", choices=["hififace", "faceinpainter"])
    parser.add_argument("data", type=Path, help="faces to train on, such as the London set")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--steps", type=int, default=3 * CYCLE, help="of each stage")
    parser.add_argument("--precision", default="bf16", choices=["bf16", "fp32"])
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--batch-size", type=int, help="if not the recipe's")
    parser.add_argument("--no-swaps", action="store_true")
    options = parser.parse_args()
    scratch = options.scratch.absolute()
    scratch.mkdir(parents=True, exist_ok=True)
    os.environ.update(HIFIBENCH_WEIGHTS=f"{scratch}/weights", HIFIBENCH_CACHE=f"{scratch}/cache")
    changes = stand_ins(scratch, options.model) | {"log_every": CYCLE, "data.smallest": 0}
    stated = {key: getattr(options, key) for key in ("steps", "precision", "compile", "batch_size")}
    changes |= {key: value for key, value in stated.items() if value is not None}
    recipe = load_recipe(
        {"hififace": "hififace-256"}.get(options.model, options.model), changes.items()
    )
    with tempfile.TemporaryDirectory(dir=scratch) as out:
        checkpoint = train(recipe, options.data, Path(out), options.device)
        report_training(Path(out), recipe.batch_size)
        shutil.copytree(Path(out, "samples"), scratch / "samples", dirs_exist_ok=True)
        if options.device != "cpu":
            print(f"{torch.cuda.max_memory_allocated() / 1e9:.1f} GB on the GPU at most")
        if not options.no_swaps:
            for case in ("float32", 1), ("float32", 32), ("bf16", 32):
                report_swaps(checkpoint, options.data, options.device, *case)


if __name__ == "__main__":
    main()
