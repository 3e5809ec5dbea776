"""hififace-tiny shrunk further, on seeded helpers. What it outputs is never a result."""

import json
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import torch
from parity import seeded
from safetensors.torch import load_file, save_file
from support.faces import frame_of, save
from torchvision.models import resnet18

TESTS = Path(__file__).resolve().parents[1]


def write_miniature(folder):
    """A recipe and its data: four people with two photographs each."""
    for person in range(4):
        for shot in range(2):
            save(folder / "faces" / f"p{person}" / f"{shot}.png", frame_of(person, shot))
    seeded.write("3ddfa-mb1", folder / "3ddfa.pth")
    statistics = {"mean": np.linspace(1, 2, 62), "std": np.linspace(0.1, 0.2, 62)}
    (folder / "3ddfa.pkl").write_bytes(pickle.dumps(statistics, protocol=4))
    torch.manual_seed(0)
    save_file(resnet18().state_dict(), folder / "resnet18.safetensors")
    recipe = {
        "extends": "hififace-tiny",
        "steps": 3,
        "batch_size": 2,
        "generator": {
            "framing": {"size": 32},
            "encoder": [4, 4, 8, 8],
            "bottleneck": 1,
            "upsampling": [8, 4],
            "regressor": {"kind": "3ddfa", "files": ["3ddfa.pth", "3ddfa.pkl"]},
        },
        "discriminator": {"width": 4, "widest": 8},
        "data": {"mirror": False},
        "perceptual": {"kind": "resnet18", "files": "resnet18.safetensors"},
        "losses": {"low": 1, "cycle_every": 2, "r1_every": 2},
    }
    (folder / "recipe.yaml").write_text(json.dumps(recipe))
    return folder


def train_arguments(miniature, out, *changes):
    sets = [word for change in changes for word in ("--set", change)]
    return ["train", miniature / "recipe.yaml", "--data", miniature / "faces", "--out", out, *sets]


def command(*arguments):
    return [sys.executable, "-m", *map(str, arguments)]


def environment(*paths):
    """For a process of one thread, so that its sums run in the same order as any other's."""
    search = os.pathsep.join(map(str, [TESTS, *paths, *sys.path]))
    return {**os.environ, "PYTHONPATH": search, "OMP_NUM_THREADS": "1"}


def assert_same_tensors(first, second):
    first, second = load_file(first), load_file(second)
    assert first.keys() == second.keys()
    assert [key for key in first if not torch.equal(first[key], second[key])] == []
