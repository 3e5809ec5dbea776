"""Fakes made from one real face, after Shiohara and Yamasaki's self-blended images (2022).

A slightly altered copy of the face is blended back in, which leaves the traces that swaps share:
a seam, and a mismatch of colour, sharpness and position.
"""

from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from hifibench.core.arrays import Array, Pixels
from hifibench.core.settings import Settings
from hifibench.faces.face import Face, FaceImage, Size, size_of
from hifibench.media.degradations import downscale

from .masks import eroded, filled, hull, oval

_Length = Annotated[float, Field(ge=0, le=0.2)]


class Blending(Settings):
    """The strengths of each change. The defaults follow SBI's. Lengths are shares of the face."""

    size: int | None = Field(None, ge=32, le=1024)  # of the crop while it is blended
    outline: Literal["hull", "oval"] = "hull"
    deformation: _Length = 0.01  # of the mask, elastic
    erosion: _Length = 0.1  # of the mask, at most
    ratios: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(
        (0.25, 0.5, 0.75, 1, 1, 1), min_length=1
    )
    shift: _Length = 0.045  # at most, as a share of the crop; half as far up or down
    elastic: _Length = 0  # of the copy itself
    colour: float = Field(0.1, ge=0, le=0.5)  # brightness and contrast
    tint: float = Field(20, ge=0, le=128)  # grey levels at most, in each channel
    complexion: float = Field(0, ge=0, le=1)  # the spread of the face's colours about their mean
    shading: float = Field(0, ge=0, le=0.5)  # uneven light
    sharpened: float = Field(0.5, ge=0, le=1)  # the share of copies; the others lose resolution
    downscale: float = Field(4, ge=1, le=16)  # at most


# What a recipe without `blending` gets.
MILD = Blending(
    outline="oval",
    deformation=0,
    erosion=0,
    ratios=(0.5, 0.75, 1, 1),
    shift=0.03,
    colour=0.08,
    tint=0,
    sharpened=0.3,
    downscale=3,
)


def self_blend(
    real: FaceImage, blending: Blending, random: np.random.Generator
) -> tuple[Pixels, Pixels]:
    """A real face and its fake, which differ only under the mask."""
    inner, outer = _altered(real.pixels, blending, random), real.pixels
    if random.random() < 0.5:  # or else looking altered would itself mean fake
        inner, outer = outer, inner
    size = size_of(inner)
    move = cv2.getRotationMatrix2D(
        real.face.points.mean(axis=0).tolist(), 0, random.uniform(0.95, 1.05)
    )
    move[:, 2] = move[:, 2] + random.uniform(-1, 1, 2) * (blending.shift, blending.shift / 2) * size
    inner = cv2.warpAffine(inner, move, size, borderMode=cv2.BORDER_REFLECT)
    if blending.elastic:
        inner = _deformed(inner, blending.elastic * np.sqrt(real.face.area), 6, random)
    mask = _mask(real, move, blending, random)
    if blending.shading:
        light = 1 + _smooth_noise(size, blending.shading, 5, 1, random)
        inner = cv2.multiply(inner, cv2.merge([light] * 3), dtype=cv2.CV_8U)
    if blending.complexion:
        inner = _respread(inner, mask, np.exp(blending.complexion * random.uniform(-1, 1, 3)))
    weight = mask * np.float32(random.choice(blending.ratios))
    return outer, cv2.blendLinear(inner, outer, weight, 1 - weight)


def _altered(pixels: Pixels, blending: Blending, random: np.random.Generator) -> Pixels:
    if random.random() < 1 - blending.sharpened:
        pixels = downscale(pixels, random.uniform(1, blending.downscale))
    else:
        pixels = cv2.addWeighted(pixels, 1.5, cv2.GaussianBlur(pixels, (0, 0), 1), -0.5, 0)
    if blending.tint and random.random() < 0.3:
        offsets = blending.tint * random.uniform(-1, 1, 3)
        pixels = cv2.transform(pixels, np.column_stack([np.eye(3), offsets]))
    return recoloured(pixels, random, blending.colour)


def recoloured(pixels: Pixels, random: np.random.Generator, amount: float) -> Pixels:
    """A random gain and offset, partly shared by the channels."""
    gain, offset = amount * (random.uniform(-1, 1, (2, 1)) + random.uniform(-0.5, 0.5, (2, 3)))
    return cv2.transform(pixels, np.column_stack([np.diag(1 + gain), 128 * (offset - gain)]))


def _mask(real: FaceImage, move: Array, blending: Blending, random: np.random.Generator) -> Array:
    extent = np.sqrt(real.face.area)
    if blending.outline == "hull":
        outline = hull(Face.around(cv2.transform(real.face.points[None], move)[0]), random)
    else:
        outline = oval(real.face, random)
    mask = filled(outline, size_of(real.pixels))
    if blending.deformation:
        mask = _deformed(mask, blending.deformation * extent, 12, random)
    if blending.erosion:
        mask = eroded(mask, extent * blending.erosion * random.uniform(0.2, 1))
    return cv2.GaussianBlur(mask, (0, 0), extent * random.uniform(0.01, 0.06))


def _deformed(image: Array, spread: float, knots: int, random: np.random.Generator) -> Array:
    """Each of a grid of knots moves at random, and the pixels between them follow smoothly."""
    width, height = size_of(image)
    field = _smooth_noise((width, height), spread, knots, 2, random)
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    x, y = x + field[..., 0], y + field[..., 1]
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _smooth_noise(
    size: Size, spread: float, knots: int, channels: int, random: np.random.Generator
) -> Array:
    values = random.normal(0, spread, (knots, knots, channels)).astype(np.float32)
    return cv2.resize(values, size, interpolation=cv2.INTER_CUBIC)


def _respread(pixels: Pixels, mask: Array, gains: Array) -> Pixels:
    """What a swapper's colour matching leaves: the right mean, with the wrong variation."""
    colours = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)
    mean = np.array(cv2.mean(colours, (mask > 0.5).astype(np.uint8))[:3])
    colours = cv2.transform(colours, np.column_stack([np.diag(gains), mean - gains * mean]))
    return cv2.cvtColor(colours, cv2.COLOR_YCrCb2RGB)
