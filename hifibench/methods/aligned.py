"""Results that are aligned crops, and the table of transforms that puts them back."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ..core.arrays import Array, Pixels
from ..core.errors import InputError
from ..core.tables import read_table, write_table
from ..faces.align import paste_back
from ..faces.face import FaceImage, Size, size_of
from ..faces.warps import resized, transform
from ..media.failures import FrameError, Unreadable
from ..media.outlines import CLEARLY, green, misfit, outline
from .locating import locate

TRANSFORMS_FILE = "transforms.csv"
_COLUMNS = ("pair_id", "width", "height", "m00", "m01", "m02", "m10", "m11", "m12")
_SAME_OUTLINE = 1.0  # grey levels of misfit, face and all


class Mismatched(FrameError):
    status = "mismatched"


@dataclass(frozen=True)
class Transform:
    matrix: Array  # 2×3, from the target frame's pixels to the crop's
    size: Size


def write_transforms(path: Path, transforms: Mapping[str, Transform]) -> None:
    rows = ([name, *t.size, *t.matrix.ravel().tolist()] for name, t in transforms.items())
    write_table(path, _COLUMNS, rows)


def read_transforms(path: Path) -> dict[str, Transform]:
    transforms = {}
    for row in read_table(path, _COLUMNS):
        matrix = np.array([row.number(name) for name in _COLUMNS[3:]]).reshape(2, 3)
        width, height = row.index("width"), row.index("height")
        if not (width and height and np.isfinite(matrix).all() and np.linalg.det(matrix[:, :2])):
            raise InputError(f"{row.place}: not an invertible transform to a crop")
        if row["pair_id"] in transforms:
            raise InputError(f"{row.place}: a second transform for {row['pair_id']}")
        transforms[row["pair_id"]] = Transform(matrix, (width, height))
    return transforms


def is_whole_frame(result: Pixels, frame: Pixels, transform: Transform) -> bool:
    """Whether a result that should be a crop fits the whole frame, and clearly better."""
    own, whole = green(outline(result)), green(outline(frame))
    if misfit(own, whole) > 0.3 * whole.std():
        return False
    crop = green(outline(cv2.warpAffine(frame, transform.matrix, transform.size)))
    return bool(misfit(own, whole) < CLEARLY * misfit(own, crop))


def paste_resized(crop: Pixels, frame: Pixels, matrix: Array, size: Size) -> Pixels:
    """Paste back a crop that was cut at `size`, and may have been enlarged or reduced since."""
    scale = np.divide(size_of(crop), size)
    if abs(scale[0] / scale[1] - 1) > 0.01:
        raise Unreadable("{}×{} is not the shape of a {}×{} crop".format(*size_of(crop), *size))
    return paste_back(crop, frame, resized(matrix, size, size_of(crop)))


def paste_located(result: Pixels, target: FaceImage) -> Pixels:
    """Paste back a crop whose transform was not kept. A whole frame stays as it is."""
    frame, size = size_of(target.pixels), size_of(result)
    if misfit(green(outline(result)), green(outline(target.pixels))) < _SAME_OUTLINE:
        return result  # which needs no detail around the face
    if (matrix := locate(result, target)) is None:
        raise Mismatched("cannot be located in its target: what surrounds the face fits nowhere")
    corners = np.array([(0, 0), (frame[0], 0), (0, frame[1]), frame])
    moved = transform(corners, matrix - resized(np.eye(2, 3), frame, size))
    return result if abs(moved).max() < 1 else paste_back(result, target.pixels, matrix)
