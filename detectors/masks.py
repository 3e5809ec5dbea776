"""The region of a face that a self-blend replaces, from its five landmarks alone."""

import cv2
import numpy as np

from hifibench.core.arrays import Array
from hifibench.faces.align import ARCFACE_112
from hifibench.faces.face import Face, Size

# Half of a typical face around ArcFace's template, as (distance from the middle, y).
_JAW = np.array([(39, 54), (37, 74), (33, 92), (25, 106), (13, 117), (0, 120)])
_BROW = np.array([(31, 43), (20, 37), (7, 38)])
_HAIRLINE = np.array([(36, 28), (25, 13), (9, 9)])
_MIDDLE = 56


def oval(face: Face, random: np.random.Generator) -> Array:
    """An irregular outline around the landmarks."""
    centre, extent = face.points.mean(axis=0), np.sqrt(face.area)
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    radii = extent * random.uniform(0.8, 1.15) * random.uniform(0.85, 1.15, (12, 1)) * (0.37, 0.43)
    return np.asarray(centre + radii * np.column_stack([np.cos(angles), np.sin(angles)]))


def hull(face: Face, random: np.random.Generator) -> Array:
    """A typical outline fitted to the landmarks, from the jaw to the brows or the forehead."""
    half = np.vstack([_JAW, _BROW + (_HAIRLINE - _BROW) * max(0, random.uniform(-1, 1))])
    outline = np.vstack([half, half * (-1, 1)])
    outline = outline + random.normal((_MIDDLE, 0), 1.5, outline.shape)
    template = np.array(ARCFACE_112)
    fit = cv2.getAffineTransform(_triangle(template), _triangle(face.points))
    # As a head turns, its nose moves one way past the eyes, and its outline the other.
    nose = cv2.invertAffineTransform(fit) @ (*face.points[2], 1)
    outline[:, 0] -= nose[0] - template[2, 0]
    return cv2.convexHull(cv2.transform(outline[None], fit).astype(np.float32))[:, 0]


def _triangle(points: Array) -> Array:
    """The eyes and the middle of the mouth, which a smile hardly moves."""
    return np.array([*points[:2], points[3:].mean(axis=0)], np.float32)


def filled(outline: Array, size: Size) -> Array:
    mask = np.zeros(size[::-1], np.float32)
    return cv2.fillPoly(mask, [outline.round().astype(np.int32)], (1.0,))


def eroded(mask: Array, depth: float) -> Array:
    side = 2 * round(depth) + 1
    return cv2.erode(mask, np.ones((side, side), np.uint8))
