"""FaceNet (Schroff et al. 2015), in facenet-pytorch's port of David Sandberg's models."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..faces.batch import FaceBatch
from ..faces.resampling import BatchCrop, Resizes, Warps, clipped
from ..weights.catalogue import Download, Weights, pick
from .network import ALL, Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn

_RELEASE = "https://github.com/timesler/facenet-pytorch/releases/download/v2.2.9"
_FILE = "20180402-114759-vggface2.pt"


@dataclass(frozen=True)
class FaceNetCrop(BatchCrop):
    def steps(self, faces: FaceBatch) -> list[Warps | Resizes]:
        return [Resizes(clipped(faces.boxes, faces.frame_size), (160, 160), "pillow-linear")]


class FaceNet(TorchNetwork):
    weights = Weights(
        maker="David Sandberg, converted by facenet-pytorch",
        address="https://github.com/timesler/facenet-pytorch",
        licence="MIT",
        megabytes=112,
        downloads=(
            Download(
                _FILE,
                f"{_RELEASE}/{_FILE}",
                "281cebca8662831adb987a874bdcb36e73f5b1c6dc5ee5878f305e985625d99b",
            ),
        ),
    )
    outputs = {"identity": ALL}

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .architectures.facenet import load_facenet

        return FaceNetCrop(), load_facenet(pick(files))
