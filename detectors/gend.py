"""GenD (Yermakov et al. 2026): CLIP ViT-L/14 with only its layer norms tuned."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from hifibench.core.arrays import Array
from hifibench.core.errors import InputError, unknown
from hifibench.faces.batch import FaceBatch
from hifibench.faces.resampling import BatchCrop, Resizes, Warps
from hifibench.faces.warps import similarity
from hifibench.networks.network import VERDICT, Crop, TorchNetwork
from hifibench.weights.catalogue import Download, Weights, pick
from hifibench.weights.hub import CONFIG, read_json

if TYPE_CHECKING:
    from torch import nn

_REPOSITORY = "yermandy/GenD_CLIP_L_14"
_POINTS = (0.34, 0.46), (0.66, 0.46), (0.5, 0.64), (0.37, 0.82), (0.63, 0.82)
_TEMPLATE = (np.array(_POINTS) + 0.15) / 1.3  # in a crop whose side is 1
_UNIT_LENGTH = {"LinearNorm": True, "linear": False}  # by the name of the head


@dataclass(frozen=True)
class GenDCrop(BatchCrop):
    """Aligned at the face's own resolution, then resized as CLIP's image processor does."""

    def steps(self, faces: FaceBatch) -> list[Warps | Resizes]:
        ratios = _distances(faces.points) / _distances(_TEMPLATE)
        sides = ratios.mean(axis=1).round().astype(int).clip(1)
        matrices = np.stack([*map(_fit, faces.points, sides, strict=True)])
        return [
            Warps(matrices, (int(sides.max()), int(sides.max())), smooth=False),
            Resizes(np.outer(sides, (0, 0, 1, 1)), (224, 224), "pillow-cubic"),
        ]


def _distances(points: Array) -> Array:
    first, second = np.triu_indices(5, 1)
    return np.asarray(np.linalg.norm(points[..., first, :] - points[..., second, :], axis=-1))


def _fit(points: Array, side: int) -> Array:
    """By least median of squares, which lets go of a stray landmark."""
    template = _TEMPLATE * side
    matrix, _ = cv2.estimateAffinePartial2D(
        points.astype(np.float32), template.astype(np.float32), method=cv2.LMEDS
    )
    return similarity(points, template) if matrix is None else matrix


class GenD(TorchNetwork):
    weights = Weights(
        maker="Yermakov et al.",
        address=f"https://huggingface.co/{_REPOSITORY}",
        licence="MIT for the code; see the model card for the weights",
        megabytes=1216,
        downloads=tuple(
            Download(name, f"hf://{_REPOSITORY}/{name}") for name in (CONFIG, "model.safetensors")
        ),
    )
    outputs = VERDICT

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .clip import load_gend

        head = "LinearNorm"  # the paper's. The tensors do not tell the two apart
        if configs := [file for file in files if file.suffix.lower() == ".json"]:
            head = str(read_json(pick(configs)).get("head"))
            if head not in _UNIT_LENGTH:
                raise InputError(f"{configs[0]}: {unknown('head', head, _UNIT_LENGTH)}")
        path = pick([file for file in files if file not in configs])
        return GenDCrop(), load_gend(path, _UNIT_LENGTH[head])
