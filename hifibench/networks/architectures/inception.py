"""pytorch-fid's Inception-v3, built from its parts since its own constructor downloads."""

from pathlib import Path

import torch
from pytorch_fid import inception as fid
from torch import nn
from torchvision.models import Inception3

from ...weights.tensors import load_strictly, read_tensors
from .layers import signed_normalisation


def load_inception(path: Path) -> nn.Module:
    """From RGB in 0…1, of any size, to the 2048 features that FID is defined on."""
    tensors = read_tensors(path)
    with torch.device("meta"):
        network = Inception3(aux_logits=False, init_weights=False)
        network.Mixed_5b = fid.FIDInceptionA(192, pool_features=32)
        network.Mixed_5c = fid.FIDInceptionA(256, pool_features=64)
        network.Mixed_5d = fid.FIDInceptionA(288, pool_features=64)
        network.Mixed_6b = fid.FIDInceptionC(768, channels_7x7=128)
        network.Mixed_6c = fid.FIDInceptionC(768, channels_7x7=160)
        network.Mixed_6d = fid.FIDInceptionC(768, channels_7x7=160)
        network.Mixed_6e = fid.FIDInceptionC(768, channels_7x7=192)
        network.Mixed_7b = fid.FIDInceptionE_1(1280)
        network.Mixed_7c = fid.FIDInceptionE_2(2048)
        # The last layer goes unused, but its 1008 classes tell this file from torchvision's.
        network.fc = nn.Linear(2048, 1008)
    load_strictly(network, tensors, path)
    network.fc = nn.Identity()
    resize = nn.Upsample((299, 299), mode="bilinear", align_corners=False)
    return nn.Sequential(resize, signed_normalisation(), network).eval()
