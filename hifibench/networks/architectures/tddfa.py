"""3DDFA_V2's MobileNet, at any width."""

from collections import OrderedDict
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.errors import InputError
from ...weights.tensors import load_strictly, read_arrays, read_tensors

# Each block's width, in multiples of the stem's, and its stride.
_BLOCKS = {
    "dw2_1": (2, 1),
    "dw2_2": (4, 2),
    "dw3_1": (4, 1),
    "dw3_2": (8, 2),
    "dw4_1": (8, 1),
    "dw4_2": (16, 2),
    **{f"dw5_{index}": (16, 1) for index in range(1, 6)},
    "dw5_6": (32, 2),
    "dw6": (32, 1),
}


def _mobilenet(stem: int) -> nn.Sequential:
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        conv1=nn.Conv2d(3, stem, 3, 2, 1, bias=False), bn1=nn.BatchNorm2d(stem), relu=nn.ReLU()
    )
    width = stem
    for name, (multiple, stride) in _BLOCKS.items():
        layers[name] = nn.Sequential(
            OrderedDict(
                conv_dw=nn.Conv2d(width, width, 3, stride, 1, groups=width, bias=False),
                bn_dw=nn.BatchNorm2d(width),
                relu_dw=nn.ReLU(),
                conv_sep=nn.Conv2d(width, stem * multiple, 1, bias=False),
                bn_sep=nn.BatchNorm2d(stem * multiple),
                relu_sep=nn.ReLU(),
            )
        )
        width = stem * multiple
    layers.update(pool=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), fc_param=nn.Linear(width, 62))
    return nn.Sequential(layers)


class TddfaRegressor(nn.Module):
    """From 120×120 RGB in 0…1 to 62 normalised parameters, then yaw, pitch and roll in degrees."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, backbone: nn.Module, mean: Tensor, deviation: Tensor) -> None:
        super().__init__()
        self.backbone = backbone
        self.register_buffer("mean", mean)
        self.register_buffer("deviation", deviation)

    def forward(self, images: Tensor) -> Tensor:
        parameters = self.backbone((images.flip(1) * 255 - 127.5) / 128).float()  # it takes BGR
        return torch.cat([parameters, self._angles(parameters.detach())], dim=1)

    def denormalise(self, parameters: Tensor) -> Tensor:
        return parameters[:, :62] * self.deviation + self.mean

    def _angles(self, parameters: Tensor) -> Tensor:
        camera = self.denormalise(parameters)
        x, y = functional.normalize(camera[:, 0:3]), functional.normalize(camera[:, 4:7])
        z = torch.linalg.cross(x, y)
        angles = [z[:, 0].clamp(-1, 1).asin(), z[:, 1].atan2(z[:, 2]), y[:, 0].atan2(x[:, 0])]
        return torch.stack(angles, dim=1) * (180 / torch.pi)


def load_tddfa(checkpoint: Path, statistics: Path) -> TddfaRegressor:
    tensors = read_tensors(checkpoint)
    stem = (
        len(tensors["bn1.weight"])
        if "dw6.bn_dw.weight" in tensors and "bn1.weight" in tensors
        else 16
    )
    backbone = load_strictly(_mobilenet(stem), tensors, checkpoint, unused=["fc_lm."])
    try:
        arrays = read_arrays(statistics)
        mean, deviation = (torch.tensor(arrays[key]).float().view(62) for key in ("mean", "std"))
    except KeyError, TypeError, RuntimeError, IndexError:
        raise InputError(f"{statistics}: expected 3DDFA_V2's 62 means and deviations") from None
    return TddfaRegressor(backbone, mean, deviation).eval()
