"""LPIPS 0.1 on torchvision's AlexNet. The lpips package's own constructor downloads."""

from itertools import pairwise
from pathlib import Path

import lpips
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import alexnet

from ...weights.tensors import load_strictly, read_tensors
from .layers import imagenet_normalisation


def read_heads(trunk: str) -> list[Tensor]:
    """The five linear layers that the package ships, in a format that torch.load refuses."""
    tensors = read_tensors(Path(lpips.__file__).parent / "weights" / "v0.1" / f"{trunk}.pth")
    return [tensors[f"lin{n}.model.1.weight"] for n in range(5)]


class _DistanceMap(nn.Module):
    def __init__(self, layers: nn.Sequential) -> None:
        super().__init__()
        self.normalise = imagenet_normalisation()
        self.stages = nn.ModuleList(layers[a:b] for a, b in pairwise((0, 2, 5, 8, 10, 12)))
        self.weights = nn.ParameterList(read_heads("alex"))

    def forward(self, images: Tensor) -> Tensor:
        features, total = self.normalise(images), torch.zeros_like(images[0, 0])
        for stage, weights in zip(self.stages, self.weights, strict=True):
            features = stage(features)
            first, second = (features / (features.norm(dim=1, keepdim=True) + 1e-10)).split(1)
            distances = functional.conv2d((first - second).square(), weights)
            total += functional.interpolate(distances, total.shape, mode="bilinear")[0, 0]
        return total


def load_lpips(path: Path) -> nn.Module:
    """From 2×3×H×W RGB in 0…1 to the distance between the two at each pixel."""
    tensors = read_tensors(path)
    with torch.device("meta"):
        network = alexnet()
    network.classifier = nn.Identity()
    load_strictly(network, tensors, path, unused=["classifier."])
    return _DistanceMap(network.features).eval().requires_grad_(False)
