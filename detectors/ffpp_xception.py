"""The Xception baseline of FaceForensics++ (Rössler et al. 2019): HifiFace's "FF++" detector."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hifibench.core.arrays import Array, Pixels
from hifibench.core.errors import InputError
from hifibench.faces.boxes import DLIB_HOG, clipped, pillow_resize
from hifibench.faces.face import Face, size_of
from hifibench.networks.network import VERDICT, Crop, TorchNetwork
from hifibench.weights.catalogue import Download, Weights, pick

if TYPE_CHECKING:
    from torch import nn


def crop_from_dlib(pixels: Pixels, box: Array) -> Pixels:
    """Upstream's crop around a square from dlib's HOG detector."""
    left, top, right, bottom = (int(edge) for edge in box)
    side = int(1.3 * max(right - left, bottom - top))
    x, y = (max(ends // 2 - side // 2, 0) for ends in (left + right, top + bottom))
    width, height = size_of(pixels)
    side = min(side, width - x, height - y)
    return pillow_resize(clipped(pixels, x, y, x + side, y + side), (299, 299))


def ffpp_crop(pixels: Pixels, face: Face) -> Pixels:
    return crop_from_dlib(pixels, DLIB_HOG.around(face.box).round())


def _from_archive(file: str) -> Weights:
    archive = "http://kaldir.vc.in.tum.de/FaceForensics/models/faceforensics++_models.zip"
    return Weights(
        maker="Rössler et al.",
        address="https://github.com/ondyari/FaceForensics/tree/master/classification",
        licence="none stated; the code is MIT and the data is under the FaceForensics terms",
        megabytes=445,
        downloads=(Download(file, archive, member=f"face_detection/xception/{file}"),),
    )


class FfppXception(TorchNetwork):
    weights = _from_archive("all_c23.p")
    outputs = VERDICT

    def build(self, files: Sequence[Path]) -> tuple[Crop, "nn.Module"]:
        from hifibench.weights.tensors import read_tensors

        from .classifiers import load_xception

        path = pick(files)
        if path.name in ("full_raw.p", "full_c23.p", "full_c40.p"):  # their tensors would fit
            raise InputError(
                f"{path}: this model is for whole frames. "
                "Take face_detection/xception/all_c23.p from the same archive."
            )
        return ffpp_crop, load_xception(read_tensors(path, pickled_layers=True), path, "model")


class FfppXceptionC40(FfppXception):
    """The same network, trained on the heavily compressed videos."""

    weights = _from_archive("all_c40.p")
