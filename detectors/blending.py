"""Fakes made from one real face, after Shiohara and Yamasaki's self-blended images (2022).

A slightly altered copy of the face is blended back in, which leaves the traces that swaps share:
a seam, and a mismatch of colour, sharpness and position.
"""

import cv2
import numpy as np

from hifibench.core.arrays import Array, Pixels
from hifibench.faces.face import FaceImage, size_of
from hifibench.media.degradations import downscale


def self_blend(real: FaceImage, random: np.random.Generator) -> tuple[Pixels, Pixels]:
    """A real face and its fake, which differ only under the mask."""
    inner, outer = _altered(real.pixels, random), real.pixels
    if random.random() < 0.5:
        inner, outer = outer, inner
    size = size_of(inner)
    move = cv2.getRotationMatrix2D(
        real.face.points.mean(axis=0).tolist(), 0, random.uniform(0.95, 1.05)
    )
    move[:, 2] = move[:, 2] + random.uniform(-1, 1, 2) * (0.03, 0.015) * size
    inner = cv2.warpAffine(inner, move, size, borderMode=cv2.BORDER_REFLECT)
    weight = _mask(real, random) * np.float32(random.choice([0.5, 0.75, 1, 1]))
    return outer, cv2.blendLinear(inner, outer, weight, 1 - weight)


def _altered(pixels: Pixels, random: np.random.Generator) -> Pixels:
    if random.random() < 0.7:
        pixels = downscale(pixels, random.uniform(1, 3))
    else:
        pixels = cv2.addWeighted(pixels, 1.5, cv2.GaussianBlur(pixels, (0, 0), 1), -0.5, 0)
    return recoloured(pixels, random, 0.08)


def recoloured(pixels: Pixels, random: np.random.Generator, amount: float) -> Pixels:
    """A random gain and offset, partly shared by the channels."""
    gain, offset = amount * (random.uniform(-1, 1, (2, 1)) + random.uniform(-0.5, 0.5, (2, 3)))
    return cv2.transform(pixels, np.column_stack([np.diag(1 + gain), 128 * (offset - gain)]))


def _mask(real: FaceImage, random: np.random.Generator) -> Array:
    """An irregular soft oval around the landmarks."""
    centre, extent = real.face.points.mean(axis=0), np.sqrt(real.face.area)
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    radii = extent * random.uniform(0.8, 1.15) * random.uniform(0.85, 1.15, (12, 1)) * (0.37, 0.43)
    outline = centre + radii * np.column_stack([np.cos(angles), np.sin(angles)])
    mask = np.zeros(real.pixels.shape[:2], np.float32)
    cv2.fillPoly(mask, [outline.round().astype(np.int32)], (1.0,))
    return cv2.GaussianBlur(mask, (0, 0), extent * random.uniform(0.01, 0.06))
