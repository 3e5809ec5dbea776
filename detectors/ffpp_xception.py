"""The Xception baseline of FaceForensics++ (Rössler et al. 2019): HifiFace's "FF++" detector."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hifibench.core.errors import InputError
from hifibench.faces.batch import FaceBatch
from hifibench.faces.boxes import DLIB_HOG, Square
from hifibench.faces.resampling import BatchCrop, Resizes, Warps, clipped
from hifibench.networks.network import VERDICT, Crop, TorchNetwork
from hifibench.weights.catalogue import Download, Weights, pick

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class FfppCrop(BatchCrop):
    """Upstream's crop around a square from dlib's HOG detector."""

    square: Square | None = DLIB_HOG  # None if the boxes are dlib's own

    def steps(self, faces: FaceBatch) -> list[Warps | Resizes]:
        boxes = self.square.around(faces.boxes).round() if self.square else faces.boxes.astype(int)
        side = (1.3 * (boxes[:, 2:] - boxes[:, :2]).max(axis=1, keepdims=True)).astype(int)
        start = ((boxes[:, :2] + boxes[:, 2:]) // 2 - side // 2).clip(0)
        side = np.minimum(side, (faces.frame_size - start).min(axis=1, keepdims=True))
        windows = clipped(np.hstack([start, start + side]), faces.frame_size)
        return [Resizes(windows, (299, 299), "pillow-linear")]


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
    exported_with = FfppCrop()

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from hifibench.weights.tensors import read_tensors

        from .classifiers import load_xception

        path = pick(files)
        if path.name in ("full_raw.p", "full_c23.p", "full_c40.p"):  # their tensors would fit
            raise InputError(
                f"{path}: this model is for whole frames. "
                "Take face_detection/xception/all_c23.p from the same archive."
            )
        return self.exported_with, load_xception(
            read_tensors(path, pickled_layers=True), path, "model"
        )


class FfppXceptionC40(FfppXception):
    """The same network, trained on the heavily compressed videos."""

    weights = _from_archive("all_c40.p")
    exported_with = FfppCrop()
