"""SphereFace's 20-layer network, as CosFace_pytorch trains it."""

from pathlib import Path

import torch
from torch import Tensor, nn

from ...weights.tensors import load_strictly, read_tensors
from .layers import sequence, signed_normalisation

_STAGES = ((3, 64, 1), (64, 128, 2), (128, 256, 4), (256, 512, 1))  # input width, width, blocks


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(width, width, 3, 1, 1, bias=False)
        self.prelu1 = nn.PReLU(width)
        self.conv2 = nn.Conv2d(width, width, 3, 1, 1, bias=False)
        self.prelu2 = nn.PReLU(width)

    def forward(self, x: Tensor) -> Tensor:
        return x.add(self.prelu2(self.conv2(self.prelu1(self.conv1(x)))))


class _WithMirror(nn.Module):
    """An image's embedding, then its mirror's."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        both = self.network(torch.cat([images, images.flip(3)]))
        return torch.cat(both.chunk(2), dim=1)


def load_sphere(path: Path, mirror: bool) -> tuple[int, nn.Module]:
    """The width of the crop that this file was trained on, and its network."""
    tensors = read_tensors(path)
    square = "fc.weight" in tensors and tensors["fc.weight"].shape == (512, 512 * 7 * 7)
    crop_width = 112 if square else 96
    with torch.device("meta"):
        stages = {
            f"layer{number}": nn.Sequential(
                nn.Conv2d(before, width, 3, 2, 1),
                nn.PReLU(width),
                *(_Block(width) for _ in range(blocks)),
            )
            for number, (before, width, blocks) in enumerate(_STAGES, 1)
        }
        network = sequence(
            **stages, flatten=nn.Flatten(), fc=nn.Linear(512 * 7 * crop_width // 16, 512)
        )
    load_strictly(network, tensors, path)
    embed = _WithMirror(network) if mirror else network
    return crop_width, nn.Sequential(signed_normalisation(), embed).eval()
