"""facenet-pytorch's Inception-ResNet."""

from pathlib import Path

import torch
from facenet_pytorch import InceptionResnetV1
from torch import nn

from ...weights.tensors import load_strictly, read_tensors
from .layers import Normalise


def load_facenet(path: Path) -> nn.Module:
    """From 160×160 RGB in 0…1 to a unit vector of 512 values."""
    tensors = read_tensors(path)
    with torch.device("meta"):
        network = InceptionResnetV1()
    load_strictly(network, tensors, path, unused=["logits."])
    return nn.Sequential(Normalise(0.5, 128 / 255), network).eval()
