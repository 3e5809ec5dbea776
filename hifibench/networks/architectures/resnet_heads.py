"""Deep3DFaceRecon and Hopenet: torchvision's ResNet-50 under several linear heads."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torchvision.models import resnet50

from ...weights.tensors import load_strictly, read_tensors
from .layers import imagenet_normalisation

_ANGLES = ("fc_yaw", "fc_pitch", "fc_roll")
_BINS = 66


def _backbone() -> nn.Module:
    network: nn.Module = resnet50()
    network.fc = nn.Identity()
    return network


class _Deep3d(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = _backbone()
        self.final_layers = nn.ModuleList(nn.Conv2d(2048, n, 1) for n in (80, 64, 80, 3, 27, 2, 1))

    def forward(self, images: Tensor) -> Tensor:
        features = self.backbone(images)[:, :, None, None]
        return torch.cat([layer(features) for layer in self.final_layers], dim=1).flatten(1)


class _AngleHeads(nn.ModuleDict):
    """Each angle is the mean of a distribution over bins of three degrees."""

    def forward(self, features: Tensor) -> Tensor:
        logits = torch.stack([head(features) for head in self.values()], dim=1).float()
        degrees = torch.arange(_BINS, device=logits.device) * 3 - 99
        return (logits.softmax(dim=2) * degrees).sum(dim=2)


def load_deep3d(path: Path) -> nn.Module:
    """From 224×224 RGB in 0…1 to 257 coefficients."""
    with torch.device("meta"):
        network = _Deep3d()
    return load_strictly(network, read_tensors(path), path)


def load_hopenet(path: Path) -> nn.Module:
    """From 224×224 RGB in 0…1 to yaw, pitch and roll in degrees."""
    tensors = {
        f"fc.{key}" if key.startswith(_ANGLES) else key: tensor
        for key, tensor in read_tensors(path).items()
    }
    with torch.device("meta"):
        network = _backbone()
        network.fc = _AngleHeads({name: nn.Linear(2048, _BINS) for name in _ANGLES})
    load_strictly(network, tensors, path, unused=["fc_finetune."])
    return nn.Sequential(imagenet_normalisation(), network).eval()
