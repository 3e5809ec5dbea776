"""Deep3DFaceRecon (Deng et al. 2019): coefficients of the Basel face model from a ResNet-50."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Array
from ..faces.batch import FaceBatch
from ..faces.face import Size
from ..faces.resampling import BatchCrop, Resizes, Warps, clipped
from ..weights.catalogue import Download, Weights, drive, pick
from .landmarks import MEAN_FACE
from .network import Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn

_SIDE = 224
_PIXELS_PER_UNIT = 102  # of the mean face, in the crop


def placement(points: Array, size: Size) -> tuple[Array, Array]:
    """The size that the frame is scaled to, and the crop's top-left corner there. No rotation."""
    width, height = size
    upright = points * (1, -1) + (0, height - 1)
    camera = np.linalg.pinv(np.column_stack([MEAN_FACE, np.ones(5)])) @ upright
    lengths = np.linalg.norm(camera[..., :3, :], axis=-2)
    scale = _PIXELS_PER_UNIT / lengths.mean(axis=-1, keepdims=True)
    scaled = (np.array(size) * scale).astype(int)
    offset = (camera[..., 3, :] - (width / 2, height / 2)) * scale * (1, -1)
    return scaled, (scaled / 2 - _SIDE / 2 + offset).astype(int)


@dataclass(frozen=True)
class Deep3dCrop(BatchCrop):
    def steps(self, faces: FaceBatch) -> list[Warps | Resizes]:
        size = np.array(faces.frame_size)
        scaled, corner = placement(faces.points, faces.frame_size)
        start, end = corner.clip(0, scaled), (corner + _SIDE).clip(0, scaled)
        # Upstream resizes the whole frame. Resizing only the part that is kept is as good.
        reduction = np.tile(size / scaled.clip(1), 2)
        boxes = (np.hstack([start, end]) * reduction).clip(0, np.tile(size, 2))
        windows = clipped(boxes + (2 * reduction.clip(1) + 2) * (-1, -1, 1, 1), faces.frame_size)
        places = np.hstack([start - corner, end - corner])
        return [Resizes(windows, (_SIDE, _SIDE), "pillow-cubic", boxes=boxes, places=places)]


class Deep3d(TorchNetwork):
    weights = Weights(
        maker="Deng et al.",
        address="https://github.com/sicxu/Deep3DFaceRecon_pytorch",
        licence="MIT",
        megabytes=289,
        downloads=(
            Download(
                "epoch_20.pth",
                drive("1BlDBB4dLLrlN3cJhVL4nmrd_g6Jx6uP0"),
                "6d17a6b23457b521801baae583cb6a58f7238fe6721fc3d65d76407460e9149b",
                copies=(
                    "https://github.com/Winfredy/SadTalker/releases/download/v0.0.2/epoch_20.pth",
                ),
            ),
        ),
    )
    outputs = {
        "coefficients": slice(0, 257),
        "shape": slice(0, 80),
        "expression": slice(80, 144),
        "texture": slice(144, 224),
        "rotation": slice(224, 227),  # radians about x, y and z, so not a `pose`
        "lighting": slice(227, 254),
        "translation": slice(254, 257),
    }
    exported_with = Deep3dCrop()

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .architectures.resnet_heads import load_deep3d

        return self.exported_with, load_deep3d(pick(files))
