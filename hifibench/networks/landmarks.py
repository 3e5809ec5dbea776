"""Head pose from the face finder's five points alone: rough, but it needs no weights."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..core.arrays import Array, Pixels
from ..faces.face import Face
from .network import ALL, Model, Network

# The five points on Deep3DFaceRecon's mean face: x to the image's right, y up, z to the camera.
MEAN_FACE = np.array(
    [
        (-0.31148657, 0.29036078, 0.13377953),
        (0.30979887, 0.28972036, 0.13179526),
        (0.00325350, -0.04617932, 0.55244243),
        (-0.25216928, -0.38133916, 0.22405732),
        (0.24846620, -0.38128236, 0.22235769),
    ]
)


def _points(_: Pixels, face: Face) -> Array:
    return face.points


def head_angles(points: Array) -> Array:
    """Fit an affine camera, and read its nearest rotation as Rz(roll)·Ry(yaw)·Rx(pitch)."""
    camera = (np.linalg.pinv(MEAN_FACE - MEAN_FACE.mean(axis=0)) @ (points * (1, -1))).mT
    left, _, right = np.linalg.svd(camera, full_matrices=False)
    x, y = (left @ right).swapaxes(0, 1)
    z = np.cross(x, y)
    angles = (
        -np.arcsin(z[:, 0].clip(-1, 1)),
        np.arctan2(z[:, 1], z[:, 2]),
        np.arctan2(y[:, 0], x[:, 0]),
    )
    return np.asarray(np.degrees(np.stack(angles, axis=1)), np.float32)


class Landmarks(Network):
    outputs = {"pose": ALL}
    runtime = "cpu"

    def load(self, files: Sequence[Path], device: str) -> Model:
        return Model(_points, head_angles)
