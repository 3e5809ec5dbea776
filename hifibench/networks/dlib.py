"""dlib's face recogniser (King 2017)."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from ..faces.align import AlignedCrop
from ..weights.catalogue import Weights, pick
from .network import ALL, Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn

# All descriptors share a large part, which puts the cosine of two strangers above 0.8. This is
# halfway between the mean descriptors of the London set and of ORL.
MEAN_DESCRIPTOR = (
    -0.105, 0.062, 0.033, -0.046, -0.103, -0.015, -0.013, -0.081, 0.140, -0.085, 0.186, -0.026,
    -0.234, -0.041, 0.000, 0.121, -0.150, -0.131, -0.110, -0.090, 0.024, 0.032, -0.006, 0.045,
    -0.144, -0.286, -0.074, -0.099, 0.051, -0.087, 0.015, 0.054, -0.171, -0.028, 0.024, 0.076,
    -0.051, -0.076, 0.202, 0.014, -0.170, -0.008, 0.051, 0.252, 0.187, 0.012, 0.018, -0.061,
    0.132, -0.271, 0.043, 0.153, 0.095, 0.089, 0.068, -0.149, 0.039, 0.140, -0.214, 0.079, 0.054,
    -0.106, -0.044, -0.055, 0.197, 0.106, -0.108, -0.141, 0.166, -0.173, -0.057, 0.096, -0.101,
    -0.176, -0.267, 0.036, 0.388, 0.167, -0.154, 0.024, -0.072, -0.029, 0.054, 0.065, -0.066,
    -0.039, -0.088, 0.035, 0.209, -0.012, -0.016, 0.226, 0.026, 0.004, 0.021, 0.034, -0.096,
    -0.038, -0.091, -0.025, 0.034, -0.092, 0.018, 0.089, -0.168, 0.176, -0.017, -0.014, -0.022,
    -0.018, -0.078, -0.001, 0.160, -0.259, 0.194, 0.168, 0.028, 0.135, 0.049, 0.067, -0.021,
    -0.037, -0.154, -0.083, 0.036, -0.028, 0.039, 0.035,
)  # fmt: skip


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
    # MTCNN's landmarks on dlib's own crops.
    crop: ClassVar[AlignedCrop] = AlignedCrop(
        ((46.4, 45.6), (101.7, 45.4), (74.1, 74.9), (50.5, 103.1), (98.1, 103.1)), (150, 150)
    )

    centred: bool = True

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        import torch

        from .architectures.dlib import load_dlib

        return self.crop, load_dlib(pick(files), torch.tensor(MEAN_DESCRIPTOR) * self.centred)
