"""The improved ResNet of face recognition, in insightface's layout and in CurricularFace's."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from ...weights.tensors import load_strictly, read_tensors
from .layers import sequence, signed_normalisation

# Blocks in each stage, by the number of layers in the network's name.
_DEPTHS = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 14, 3),
    100: (3, 13, 30, 3),
    200: (6, 26, 60, 6),
}


def _nearest_depths(blocks: int) -> Sequence[int]:
    """Only published depths, so that a file which lacks a block cannot pass for a smaller one."""
    return min(_DEPTHS.values(), key=lambda depths: abs(sum(depths) - blocks))


def _stages(depths: Sequence[int]) -> Iterator[list[tuple[int, int, int]]]:
    """Each block's input width, width and stride."""
    for before, width, depth in zip((64, 64, 128, 256), (64, 128, 256, 512), depths, strict=True):
        yield [(before, width, 2), *[(width, width, 1)] * (depth - 1)]


def _stem() -> list[nn.Module]:
    return [nn.Conv2d(3, 64, 3, 1, 1, bias=False), nn.BatchNorm2d(64), nn.PReLU(64)]


def _projection(before: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(before, width, 1, 2, bias=False), nn.BatchNorm2d(width))


class _InsightBlock(nn.Module):
    def __init__(self, before: int, width: int, stride: int) -> None:
        super().__init__()
        self.bn1 = nn.BatchNorm2d(before)
        self.conv1 = nn.Conv2d(before, width, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(width)
        self.prelu = nn.PReLU(width)
        self.conv2 = nn.Conv2d(width, width, 3, stride, 1, bias=False)
        self.bn3 = nn.BatchNorm2d(width)
        self.downsample = _projection(before, width) if stride == 2 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        residual: Tensor = self.bn3(self.conv2(self.prelu(self.bn2(self.conv1(self.bn1(x))))))
        return residual.add(self.downsample(x))


class _CurricularBlock(nn.Module):
    def __init__(self, before: int, width: int, stride: int) -> None:
        super().__init__()
        self.shortcut_layer = (
            nn.MaxPool2d(1, stride) if before == width else _projection(before, width)
        )
        self.res_layer = nn.Sequential(
            nn.BatchNorm2d(before),
            nn.Conv2d(before, width, 3, 1, 1, bias=False),
            nn.PReLU(width),
            nn.Conv2d(width, width, 3, stride, 1, bias=False),
            nn.BatchNorm2d(width),
        )

    def forward(self, x: Tensor) -> Tensor:
        residual: Tensor = self.res_layer(x)
        return residual.add(self.shortcut_layer(x))


def load_arcface(path: Path) -> nn.Module:
    """From 112×112 RGB in 0…1 to 512 values, not normalised."""
    tensors = read_tensors(path)
    depths = _nearest_depths(sum(key.endswith(".conv2.weight") for key in tensors))
    with torch.device("meta"):
        network = sequence(
            **dict(zip(("conv1", "bn1", "prelu"), _stem(), strict=True)),
            **{
                f"layer{number}": nn.Sequential(*(_InsightBlock(*block) for block in stage))
                for number, stage in enumerate(_stages(depths), 1)
            },
            bn2=nn.BatchNorm2d(512),
            flatten=nn.Flatten(),
            fc=nn.Linear(512 * 7 * 7, 512),
            features=nn.BatchNorm1d(512),
        )
    return nn.Sequential(signed_normalisation(), load_strictly(network, tensors, path)).eval()


def load_curricularface(path: Path) -> nn.Module:
    """From 112×112 RGB in 0…1 to 512 values, not normalised."""
    tensors = read_tensors(path)
    depths = _nearest_depths(sum(key.endswith(".res_layer.3.weight") for key in tensors))
    with torch.device("meta"):
        blocks = [_CurricularBlock(*block) for stage in _stages(depths) for block in stage]
        network = sequence(
            input_layer=nn.Sequential(*_stem()),
            body=nn.Sequential(*blocks),
            output_layer=nn.Sequential(
                nn.BatchNorm2d(512),
                nn.Identity(),  # dropout, in training
                nn.Flatten(),
                nn.Linear(512 * 7 * 7, 512),
                nn.BatchNorm1d(512, affine=False),
            ),
        )
    return nn.Sequential(signed_normalisation(), load_strictly(network, tensors, path)).eval()
