"""MediaPipe's Face Mesh V2 (Google): 478 points, with the irises, for the mouth and the eyes.

Its own verdict on whether a face is present goes unread. The face finder decides that, as it does
for every network, so a swap cannot take itself out of a column by looking wrong to this one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.arrays import Array, Forward, unit
from ..core.errors import InputError
from ..faces.batch import FaceBatch
from ..faces.resampling import BatchCrop, Resizes, Warps
from ..faces.warps import similarity
from ..weights.catalogue import Download, Weights, pick
from .network import Model, Network

_FILE, _MEMBER = "face_landmarker.task", "face_landmarks_detector.tflite"
_SIDE, _POINTS = 256, 478
_REACH = 1.5  # the crop's side, in long sides of the face's box
# Points of the mesh. Pairs run from the image's left to its right, or downwards.
_LIPS, _MOUTH_CORNERS, _MIDLINE = (13, 14), (78, 308), (10, 152)
_EYE_CORNERS, IRISES = np.array([(33, 133), (362, 263)]), [468, 473]
_EYEBALL = 0.4  # its radius in widths of the eye: 12 mm in 30


@dataclass(frozen=True)
class MeshCrop(BatchCrop):
    """A square about the box's centre, with the eyes level."""

    def steps(self, faces: FaceBatch) -> list[Warps | Resizes]:
        start, end = faces.boxes[:, :2], faces.boxes[:, 2:]
        right = unit(faces.points[:, 1] - faces.points[:, 0])
        centre, half = (start + end) / 2, _REACH / 2 * (end - start).max(axis=1, keepdims=True)
        ends = np.stack([centre - half * right, centre + half * right], axis=1)
        onto = np.array([(0, _SIDE / 2), (_SIDE, _SIDE / 2)]) - 0.5
        return [Warps(similarity(ends, onto), (_SIDE, _SIDE), smooth=True)]


class FaceMesh(Network):
    weights = Weights(
        maker="Google",
        address="https://ai.google.dev/edge/mediapipe/solutions/vision/face_landmarker",
        licence="Apache-2.0",
        megabytes=4,
        downloads=(
            Download(
                _FILE,
                "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/"
                f"float16/1/{_FILE}",
                "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff",
            ),
        ),
    )
    outputs = {"mouth": slice(0, 1), "gaze": slice(1, 4)}
    runtime = "cpu"

    def load(self, files: Sequence[Path], device: str) -> Model:
        mesh = load_mesh(pick(files))
        return Model(MeshCrop(), lambda crops: _mouth_and_gaze(mesh(crops)))


def load_mesh(path: Path) -> Forward:
    """From crops to N×478×3 points, in pixels from the crop's corner."""
    from ..weights.litert import Interpreters, bundled_graph

    run = Interpreters(bundled_graph(path, _MEMBER), path)

    def mesh(crops: Array) -> Array:
        return np.array([run(crop[None] / np.float32(255)) for crop in crops]).reshape(
            -1, _POINTS, 3
        )

    try:
        fits = bool(np.isfinite(trial := mesh(np.zeros((1, _SIDE, _SIDE, 3), np.uint8))).all())
    except ValueError, RuntimeError:
        fits = False
    if not fits or len(trial) != 1:
        raise InputError(f"{path}: not Face Mesh V2, which gives {_POINTS} points with irises")
    return mesh


def _mouth_and_gaze(points: Array) -> Array:
    """Both are measured along the head's own axes, so turning it is neither speech nor a glance.

    Each eye is a ball whose centre lies behind the middle of its corners.
    """

    def span(first: int, second: int) -> Array:
        return np.asarray(points[:, second] - points[:, first])

    right, down = unit(span(_EYE_CORNERS[0, 0], _EYE_CORNERS[1, 1])), span(*_MIDLINE)
    down = unit(down - right * np.vecdot(down, right)[:, None])
    mouth = np.vecdot(span(*_LIPS), down) / np.linalg.norm(span(*_MOUTH_CORNERS), axis=1)
    corners = points[:, _EYE_CORNERS]
    radii = _EYEBALL * np.linalg.norm(corners[:, :, 1] - corners[:, :, 0], axis=2, keepdims=True)
    offset = ((points[:, IRISES] - corners.mean(axis=2)) / radii).mean(axis=1)
    x, y = np.vecdot(offset, right), np.vecdot(offset, down)
    gaze = unit(np.column_stack([x, y, -np.sqrt((1 - x * x - y * y).clip(0))]))
    return np.column_stack([mouth, gaze])
