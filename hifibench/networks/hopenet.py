"""Hopenet (Ruiz et al. 2018): the papers' judge of head pose."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.arrays import Array, Pixels
from ..faces.boxes import DLIB_CNN, clipped, pillow_resize
from ..faces.face import Face, size_of
from ..weights.catalogue import Download, Weights, drive, pick
from .network import ALL, Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn

_SIDE = 224


def crop_from_dlib(pixels: Pixels, box: Array) -> Pixels:
    """Upstream's crop around a square from dlib's CNN detector."""
    left, top, right, bottom = (int(edge) for edge in box)
    width, height = right - left, bottom - top
    head = clipped(
        pixels, left - width // 2, top - 3 * height // 4, right + width // 2, bottom + height // 4
    )
    width, height = (_SIDE * length // min(size_of(head)) for length in size_of(head))
    x, y = round((width - _SIDE) / 2), round((height - _SIDE) / 2)
    return pillow_resize(head, (width, height))[y : y + _SIDE, x : x + _SIDE]


def hopenet_crop(pixels: Pixels, face: Face) -> Pixels:
    return crop_from_dlib(pixels, DLIB_CNN.around(face.box).round())


class Hopenet(TorchNetwork):
    weights = Weights(
        maker="Ruiz et al.",
        address="https://github.com/natanielruiz/deep-head-pose",
        licence="Apache-2.0",
        megabytes=96,
        downloads=(
            Download("hopenet_robust_alpha1.pkl", drive("1m25PrSE7g9D2q2XJVMR6IA7RaCvWSzCR")),
        ),
    )
    outputs = {"pose": ALL}

    def build(self, files: Sequence[Path]) -> tuple[Crop, "nn.Module"]:
        from .architectures.resnet_heads import load_hopenet

        return hopenet_crop, load_hopenet(pick(files))
