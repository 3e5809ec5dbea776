"""Stand-in weights in the official files' layout. What they output is never a result."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from parity import seeded
from safetensors.torch import save_file
from scipy.io import savemat
from support.cli import hifibench
from torchvision.models import vgg16

from hifibench.networks.network import Network
from hifibench.weights.checkpoints import prefixed
from hifibench.weights.store import locate, stored_folder

RINGNET_FILES = sorted((seeded.HERE / "ringnet").glob("ring_6_68641.*"))


def add_seeded(*kinds):
    """Run `weights add` for each network that the current store lacks: once a session, then."""
    for kind in kinds:
        if stored_folder(kind) is not None:
            continue
        if kind == "ringnet":
            hifibench("weights", "add", kind, *RINGNET_FILES)
            continue
        with tempfile.TemporaryDirectory() as folder:
            seeded.write(kind, Path(folder, "seeded.pth"))
            hifibench("weights", "add", kind, Path(folder, "seeded.pth"))


def load_stored(kind, **settings):
    """The network as the engine loads it."""
    network = Network.named(kind, **settings)
    return network.load(locate(network), "cpu")


def hififace_stand_ins(folder):
    """Every helper of the full-size recipes. Returns the settings that name those not stored."""
    add_seeded("curricularface", "deep3d", "bisenet")
    random = np.random.default_rng(0)
    with torch.device("meta"):
        layers = vgg16().features
    for layer in layers.to_empty(device="cpu").modules():
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight), torch.nn.init.zeros_(layer.bias)
    save_file(prefixed("features", layers.state_dict()), folder / "vgg16.safetensors")
    sizes = {"meanshape": (1, 204), "idBase": (204, 80), "exBase": (204, 64)}
    basel = {key: random.normal(0, 0.1, size) for key, size in sizes.items()}
    savemat(folder / "basel.mat", basel | {"keypoints": np.arange(1, 69)})
    return {
        "perceptual": {"kind": "vgg16", "files": folder / "vgg16.safetensors"},
        "morphable": {"kind": "basel", "files": folder / "basel.mat"},
    }
