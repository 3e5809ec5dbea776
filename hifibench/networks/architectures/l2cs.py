"""L2CS-Net: torchvision's ResNet-50 under a head for each of two angles."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torchvision.models import resnet50

from ...weights.tensors import load_strictly, read_tensors
from .layers import imagenet_normalisation

_ANGLES = ("fc_yaw_gaze", "fc_pitch_gaze")
_BINS = 90  # Gaze360's. MPIIGaze's models have other bins, and so do not load.


class _GazeHeads(nn.ModuleDict):
    """Each angle is the mean of a distribution over bins of four degrees."""

    def forward(self, features: Tensor) -> Tensor:
        logits = torch.stack([head(features) for head in self.values()]).float()
        degrees = torch.arange(_BINS, device=logits.device) * 4 - 180
        yaw, pitch = (logits.softmax(dim=2) * degrees).sum(dim=2) * (torch.pi / 180)
        return -torch.stack([pitch.cos() * yaw.sin(), pitch.sin(), pitch.cos() * yaw.cos()], dim=1)


def load_l2cs(path: Path) -> nn.Module:
    """From 448×448 RGB in 0…1 to the gaze's unit vector."""
    tensors = {
        f"fc.{key}" if key.startswith(_ANGLES) else key: tensor
        for key, tensor in read_tensors(path).items()
    }
    with torch.device("meta"):
        network = resnet50()
        network.fc = _GazeHeads({name: nn.Linear(2048, _BINS) for name in _ANGLES})
    load_strictly(network, tensors, path, unused=["fc_finetune."])
    return nn.Sequential(imagenet_normalisation(), network).eval()
