"""Inception-v1 inflated to three dimensions, for 16 frames of 224×224."""

from pathlib import Path

import torch
from torch import Tensor, nn

from ...weights.tensors import load_strictly, read_tensors
from .layers import sequence


def _unit(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Module:
    padding = kernel // 2 if stride == 1 else 0
    return sequence(
        conv3d=nn.Conv3d(inputs, outputs, kernel, stride, padding, bias=False),
        bn=nn.BatchNorm3d(outputs),
        relu=nn.ReLU(inplace=True),
    )


def _halving(*kernel: int) -> nn.Module:
    """On even sides, TensorFlow's padding falls at the end alone, as `ceil_mode`'s does."""
    return nn.MaxPool3d(kernel, tuple(min(side, 2) for side in kernel), ceil_mode=True)


class _Mixed(nn.Module):
    def __init__(self, inputs: int, *widths: int) -> None:
        super().__init__()
        self.b0 = _unit(inputs, widths[0])
        self.b1a, self.b1b = _unit(inputs, widths[1]), _unit(widths[1], widths[2], 3)
        self.b2a, self.b2b = _unit(inputs, widths[3]), _unit(widths[3], widths[4], 3)
        self.b3a, self.b3b = nn.MaxPool3d(3, 1, 1), _unit(inputs, widths[5])

    def forward(self, values: Tensor) -> Tensor:
        branches = (self.b1a, self.b1b), (self.b2a, self.b2b), (self.b3a, self.b3b)
        return torch.cat([self.b0(values), *(last(first(values)) for first, last in branches)], 1)


def load_i3d(path: Path) -> nn.Module:
    """From N×3×16×224×224 RGB in −1…1 to the logits of Kinetics' 400 classes."""
    tensors = read_tensors(path)
    with torch.device("meta"):
        network = sequence(
            pad=nn.ZeroPad3d((2, 3, 2, 3, 2, 3)),
            Conv3d_1a_7x7=_unit(3, 64, 7, stride=2),
            pool2=_halving(1, 3, 3),
            Conv3d_2b_1x1=_unit(64, 64),
            Conv3d_2c_3x3=_unit(64, 192, 3),
            pool3=_halving(1, 3, 3),
            Mixed_3b=_Mixed(192, 64, 96, 128, 16, 32, 32),
            Mixed_3c=_Mixed(256, 128, 128, 192, 32, 96, 64),
            pool4=_halving(3, 3, 3),
            Mixed_4b=_Mixed(480, 192, 96, 208, 16, 48, 64),
            Mixed_4c=_Mixed(512, 160, 112, 224, 24, 64, 64),
            Mixed_4d=_Mixed(512, 128, 128, 256, 24, 64, 64),
            Mixed_4e=_Mixed(512, 112, 144, 288, 32, 64, 64),
            Mixed_4f=_Mixed(528, 256, 160, 320, 32, 128, 128),
            pool5=_halving(2, 2, 2),
            Mixed_5b=_Mixed(832, 256, 160, 320, 32, 128, 128),
            Mixed_5c=_Mixed(832, 384, 192, 384, 48, 128, 128),
            mean=nn.AdaptiveAvgPool3d(1),
            logits=sequence(conv3d=nn.Conv3d(1024, 400, 1)),
            flatten=nn.Flatten(),
        )
    return load_strictly(network, tensors, path)
