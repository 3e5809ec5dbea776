"""dlib's face recogniser (King 2017)."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..faces.align import AlignedCrop
from ..weights.catalogue import Weights, pick
from .network import ALL, Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn

# MTCNN's landmarks on dlib's own crops.
_CROP = AlignedCrop(
    ((46.4, 45.6), (101.7, 45.4), (74.1, 74.9), (50.5, 103.1), (98.1, 103.1)), (150, 150)
)

# All descriptors share a large part, which puts the cosine of two strangers above 0.8. This is
# halfway between the mean descriptors of the London set and of ORL.
MEAN_DESCRIPTOR = (0.0,) * 128


class Dlib(TorchNetwork):
    weights = Weights(
        maker="Davis King",
        address="https://github.com/davisking/dlib-models",
        licence="CC0",
        megabytes=22,
        bundled=(
            "face_recognition_models/face_recognition_models/models/"
            "dlib_face_recognition_resnet_model_v1.dat",
        ),
        official=("55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",),
    )
    outputs = {"identity": ALL}

    centred: bool = True

    def build(self, files: Sequence[Path]) -> tuple[Crop, "nn.Module"]:
        import torch

        from .architectures.dlib import load_dlib

        return _CROP, load_dlib(pick(files), torch.tensor(MEAN_DESCRIPTOR) * self.centred)
