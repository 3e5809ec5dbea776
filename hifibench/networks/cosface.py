"""CosFace (Wang et al. 2018) as CosFace_pytorch trains it: the papers' judge of identity."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Array
from ..faces.align import ARCFACE_112, ARCFACE_CROP, AlignedCrop
from ..faces.warps import invert, similarity
from ..weights.catalogue import Weights, pick
from .network import ALL, Crop, TorchNetwork

if TYPE_CHECKING:
    from torch import nn


class _MatlabCrop(AlignedCrop):
    """MATLAB fits the template to the face and inverts that, which gives a slightly larger face."""

    def matrices(self, points: Array) -> Array:
        return invert(similarity(np.array(self.template), points))


SPHEREFACE_CROP = _MatlabCrop(tuple((x - 8, y) for x, y in ARCFACE_112), (96, 112))


class CosFace(TorchNetwork):
    weights = Weights(
        maker="MuggleWang",
        address="https://github.com/MuggleWang/CosFace_pytorch",
        licence="MIT",
        megabytes=91,
        manual="ACC99.28.pth (https://pan.baidu.com/s/1uOBATynzBTzZwrIKC4kcAA, code 69e6) or "
        "net_sphere20_data_vggface2_acc_9955.pth "
        "(https://pan.baidu.com/s/16kWW4Gq6TdPRn2rA2ickkQ, code pya3).\n"
        "The maker offers only Baidu. A third party's copy of the first, which is not verified, "
        "is CosFace_ACC99.28.pth at "
        "https://huggingface.co/budong123/CASIA_FaceSwapping_Models",
    )
    outputs = {"identity": ALL}

    mirror: bool = True  # append the mirror image's embedding, as upstream does

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .architectures.sphere import load_sphere

        width, module = load_sphere(pick(files), self.mirror)
        return SPHEREFACE_CROP if width == 96 else ARCFACE_CROP, module
