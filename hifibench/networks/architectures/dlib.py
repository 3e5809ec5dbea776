"""dlib's 29-layer face ResNet, and a reader for dlib's own file format."""

import io
import math
import re
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.errors import InputError
from ...weights.tensors import load_strictly
from .layers import Normalise

_WIDTHS = (32,) * 3 + (64,) * 4 + (128,) * 3 + (256,) * 4
_HALVING_BLOCKS = (3, 7, 10, 13)


class _Block(nn.Module):
    def __init__(self, before: int, after: int, halves: bool) -> None:
        super().__init__()
        self.halves = halves
        self.first = nn.Conv2d(
            before, after, 3, stride=2 if halves else 1, padding=0 if halves else 1
        )
        self.second = nn.Conv2d(after, after, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.second(self.first(x).relu())
        if self.halves:
            # dlib adds tensors of unequal shape by padding each with zeros at the end.
            x = functional.avg_pool2d(x, 2)
            y = functional.pad(y, (0, x.shape[3] - y.shape[3], 0, x.shape[2] - y.shape[2]))
            x = functional.pad(x, (0, 0, 0, 0, 0, y.shape[1] - x.shape[1]))
        return (x + y).relu()


class DlibResNet(nn.Module):
    """From 150×150 RGB in 0…1 to dlib's descriptor, less `centre`."""

    centre: Tensor

    def __init__(self, centre: Tensor) -> None:
        super().__init__()
        self.register_buffer("centre", centre, persistent=False)
        self.features = nn.Sequential(
            Normalise((122.782 / 255, 117.001 / 255, 104.298 / 255), 256 / 255),
            nn.Conv2d(3, 32, 7, stride=2),
            nn.ReLU(),
            nn.MaxPool2d(3, 2),
            *(
                _Block(before, after, halves=index in _HALVING_BLOCKS)
                for index, (before, after) in enumerate(zip((32, *_WIDTHS), _WIDTHS, strict=False))
            ),
        )
        self.head = nn.Linear(256, 128, bias=False)

    def forward(self, images: Tensor) -> Tensor:
        descriptors: Tensor = self.head(self.features(images).mean((2, 3)))
        return descriptors - self.centre


def load_dlib(path: Path, centre: Tensor) -> DlibResNet:
    """Read a `.dat` file, folding each affine layer into the convolution before it."""
    network = DlibResNet(centre)
    convolutions = {k: m for k, m in network.named_modules() if isinstance(m, nn.Conv2d)}
    tensors = {}
    try:
        *layers, head = _read_layers(path.read_bytes())
        for (name, module), flat, affine in zip(
            convolutions.items(), layers[::2], layers[1::2], strict=True
        ):
            filters, bias = flat.split([module.weight.numel(), module.out_channels])
            scale, shift = affine.chunk(2)
            tensors[f"{name}.weight"] = filters.view_as(module.weight) * scale.view(-1, 1, 1, 1)
            tensors[f"{name}.bias"] = bias * scale + shift
        tensors["head.weight"] = head.view(256, 128).T
    except ValueError, RuntimeError, IndexError:
        raise InputError(f"{path}: not dlib's face recognition ResNet") from None
    return load_strictly(network, tensors, path)


def _read_layers(content: bytes) -> list[Tensor]:
    """The flat parameters of each layer that has some, in forward order."""
    stream, layers = io.BytesIO(content), []

    def integer() -> int:
        return int.from_bytes(stream.read(stream.read(1)[0] & 0x0F), "little")

    while name := re.compile(rb"con_4|affine_|fc_2").search(content, stream.tell()):
        stream.seek(name.end())
        if name[0] == b"fc_2":
            integer(), integer()
        _version, *shape = (integer() for _ in range(5))
        values = stream.read(min(4 * math.prod(shape), len(content)))
        layers.append(torch.from_numpy(np.frombuffer(values, "<f4").copy()))
    return layers
