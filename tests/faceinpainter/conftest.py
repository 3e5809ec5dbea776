"""A FaceInpainter small enough to train in seconds. Only its recogniser has trained weights."""

import pickle

import numpy as np
import pytest
import yaml
from support.cli import hifibench
from support.miniature import write_miniature

from hifibench.cache.store import Cache
from hifibench.training.recipe import load_recipe


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return write_miniature(tmp_path_factory.mktemp("micro"))


@pytest.fixture(scope="session")
def seeded_regressor(folder):
    """Its cameras stay near one that looks straight at a face in the middle of the crop."""
    mean, deviation = np.zeros(62, np.float32), np.full(62, 1e-5, np.float32)
    mean[[0, 5, 10]], mean[[3, 7]], deviation[[3, 7]] = 5e-4, (60, 70), 1
    (folder / "frontal.pkl").write_bytes(pickle.dumps({"mean": mean, "std": deviation}, 3))
    return {"kind": "3ddfa", "files": [str(folder / "3ddfa.pth"), str(folder / "frontal.pkl")]}


@pytest.fixture(scope="session")
def micro(folder, seeded_regressor):
    """A recipe's path."""
    recipe = {
        "extends": "faceinpainter-tiny",
        "steps": 3,
        "batch_size": 2,
        "precision": "fp32",
        "generator": {
            "framing": {"size": 64},
            "regressor": seeded_regressor,
            "backbone": {"kind": "resnet18", "files": "resnet18.safetensors"},
            "sfi": {"style": 16, "widths": [8, 8, 8, 4]},
            "jr": {"style": 8, "widths": [8, 8, 4, 4, 4], "atoms": 3},
        },
        "discriminator": {"width": 2, "widest": 8},
        "data": {"mirror": False},
        "losses": {"path_every": 2, "r1_every": 2},
        "jr_batch": 1,
    }
    (folder / "micro.yaml").write_text(yaml.safe_dump(recipe))
    return folder / "micro.yaml"


@pytest.fixture(scope="session")
def train(micro, people):
    def train(out, *changes, status=0):
        sets = [word for change in changes for word in ("--set", change)]
        return hifibench("train", micro, "--data", people, "--out", out, *sets, status=status)

    return train


@pytest.fixture(scope="session")
def trained(train, tmp_path_factory):
    """The checkpoint of both stages."""
    train(out := tmp_path_factory.mktemp("trained"))
    return out / "generator.safetensors"


@pytest.fixture(scope="session")
def prepare(micro, people):
    """A new trainer, from the small recipe with some keys changed."""

    def prepare(**changes):
        with Cache() as cache:
            return load_recipe(micro, changes.items()).prepare(people, cache, "cpu")

    return prepare
