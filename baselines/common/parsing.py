"""BiSeNet's layers, under the names that its checkpoint gives them."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate
from torchvision.models import resnet18

from hifibench.networks.architectures.layers import imagenet_normalisation, sequence
from hifibench.weights.tensors import load_strictly, read_tensors


def _unit(before: int, after: int, kernel: int = 3) -> nn.Module:
    conv = nn.Conv2d(before, after, kernel, padding=kernel // 2, bias=False)
    return sequence(conv=conv, bn=nn.BatchNorm2d(after), relu=nn.ReLU())


def _pooled(x: Tensor) -> Tensor:
    return x.mean((2, 3), keepdim=True)


class _Refinement(nn.Module):
    def __init__(self, before: int) -> None:
        super().__init__()
        self.conv = _unit(before, 128)
        self.conv_atten, self.bn_atten = nn.Conv2d(128, 128, 1, bias=False), nn.BatchNorm2d(128)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.conv(x)
        return y * torch.sigmoid(self.bn_atten(self.conv_atten(_pooled(y))))


class _Context(nn.Module):
    """To an eighth of the size: the trunk's features there, joined to context from further down."""

    def __init__(self) -> None:
        super().__init__()
        self.resnet = resnet18()
        self.resnet.fc = nn.Identity()
        self.arm16, self.arm32 = _Refinement(256), _Refinement(512)
        self.conv_head16, self.conv_head32 = _unit(128, 128), _unit(128, 128)
        self.conv_avg = _unit(512, 128, 1)

    def forward(self, images: Tensor) -> Tensor:
        net = self.resnet
        at8 = net.layer2(net.layer1(net.maxpool(net.bn1(net.conv1(images)).relu())))
        at16 = net.layer3(at8)
        at32 = net.layer4(at16)
        x = self.arm32(at32) + self.conv_avg(_pooled(at32))
        x = self.arm16(at16) + self.conv_head32(interpolate(x, at16.shape[2:]))
        return torch.cat([at8, self.conv_head16(interpolate(x, at8.shape[2:]))], dim=1)


class _Fusion(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.convblk = _unit(256, 256, 1)
        self.conv1 = nn.Conv2d(256, 64, 1, bias=False)
        self.conv2 = nn.Conv2d(64, 256, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.convblk(x)
        return y + y * torch.sigmoid(self.conv2(self.conv1(_pooled(y)).relu()))


class _BiSeNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cp, self.ffm = _Context(), _Fusion()
        self.conv_out = sequence(conv=_unit(256, 256), conv_out=nn.Conv2d(256, 19, 1, bias=False))

    def forward(self, images: Tensor) -> Tensor:
        logits = self.conv_out(self.ffm(self.cp(images)))
        return interpolate(logits, images.shape[2:], mode="bilinear", align_corners=True)


def load_bisenet(path: Path) -> nn.Module:
    """From RGB in 0…1 to N×19×H×W logits."""
    with torch.device("meta"):
        network = _BiSeNet()
    load_strictly(network, read_tensors(path), path, unused=["conv_out16.", "conv_out32."])
    return nn.Sequential(imagenet_normalisation(), network).eval()
