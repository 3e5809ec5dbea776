"""Settings that say what a user's own network takes and, for a detector, what it gives."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat, model_validator

from ..core.arrays import Array
from ..core.errors import InputError, unknown
from ..core.settings import Settings
from ..faces.align import AlignedCrop, portrait
from ..faces.boxes import Square, UprightCrop
from .network import Crop

_NORMALISATIONS = {
    "raw": {"mean": 0, "deviation": 1},
    "unit": {"mean": 0, "deviation": 255},
    "signed": {"mean": 127.5, "deviation": 127.5},
    "imagenet": {"mean": (123.675, 116.28, 103.53), "deviation": (58.395, 57.12, 57.375)},
}


def _repeated(times: int) -> BeforeValidator:
    return BeforeValidator(
        lambda value: value if isinstance(value, list | tuple) else [value] * times
    )


def _look_up(value: Any) -> Any:
    if isinstance(value, str) and value not in _NORMALISATIONS:
        raise ValueError(unknown("normalisation", value, _NORMALISATIONS))
    return _NORMALISATIONS[value] if isinstance(value, str) else value


_Side = Annotated[int, Field(ge=8, le=4096)]
_Point = tuple[float, float]


class Normalisation(Settings):
    """(x − mean) / deviation, for x in 0…255. Three values are for red, green and blue."""

    mean: Annotated[tuple[float, float, float], _repeated(3)]
    deviation: Annotated[tuple[PositiveFloat, PositiveFloat, PositiveFloat], _repeated(3)]


class DeclaredInput(Settings):
    """A network's input. What a wrong guess would silently spoil has no default."""

    crop: Literal["arcface", "ffhq", "box", "frame"] | None = None
    template: tuple[_Point, _Point, _Point, _Point, _Point] | None = None  # in the crop's pixels
    scale: float = Field(1.3, gt=0, le=10)  # the side of `box`, over the face's mean side
    size: Annotated[tuple[_Side, _Side], _repeated(2)]  # width, height
    normalisation: Annotated[Normalisation, BeforeValidator(_look_up)]
    channels: Literal["rgb", "bgr"] = "rgb"
    layout: Literal["nchw", "nhwc"] = "nchw"

    @model_validator(mode="after")
    def _check_crop(self) -> Self:
        if (self.crop is None) == (self.template is None):
            raise ValueError(
                "needs either `crop` (arcface, ffhq, box or frame) or a `template` of five points"
            )
        if self.crop in ("arcface", "ffhq") and self.size[0] != self.size[1]:
            raise ValueError(f"the {self.crop} crop is square; for another shape give a `template`")
        if self.template and not 2 < np.ptp(self.template, axis=0).max() <= max(self.size):
            raise ValueError("the `template` must be in the crop's pixels")
        if self.crop != "box" and self.scale != DeclaredInput.model_fields["scale"].default:
            raise ValueError("`scale` is for `crop: box` only")
        return self

    def cutter(self) -> Crop:
        if self.template:
            return AlignedCrop(self.template, self.size)
        if self.crop == "arcface" or self.crop == "ffhq":
            return AlignedCrop(portrait(self.crop, self.size[0]).template, self.size)
        return UprightCrop(Square(self.scale) if self.crop == "box" else None, self.size)

    def prepare(self, crops: Array) -> Array:
        """Stacked crops as the network's float32 batch."""
        mean, deviation = np.array(
            [self.normalisation.mean, self.normalisation.deviation], np.float32
        )
        batch = ((crops - mean) / deviation)[..., :: -1 if self.channels == "bgr" else 1]
        batch = batch.transpose(0, 3, 1, 2) if self.layout == "nchw" else batch
        return np.ascontiguousarray(batch, np.float32)

    def blanks(self) -> Array:
        """Two grey crops, to try a network on before any work is done."""
        return np.full((2, self.size[1], self.size[0], 3), 128, np.uint8)


class DeclaredVerdict(Settings):
    """A detector's output: one value that rises with fakeness, or one value for each class."""

    output: Literal["logits", "probabilities"]
    fake_index: int | None = Field(None, ge=0)  # which class is fake, if there are several

    def verdict(self, values: Array) -> Array:
        """The detector's N×classes output as rows of `VERDICT`. NaN stays NaN."""
        from scipy.special import expit, logsumexp

        classes, index = values.shape[1], self.fake_index or 0
        if index >= classes or (classes > 1 and self.fake_index is None):
            raise InputError(
                f"the detector gives {classes} value(s) for each image, so `fake_index` must "
                f"say which of them, from 0 to {classes - 1}, means fake"
            )
        values = values.astype(np.float64)
        if self.output == "probabilities":
            if (np.abs(values - 0.5) > 0.5 + 1e-6).any():
                raise InputError("the detector gives values outside 0…1; is its `output` logits?")
            values = np.hstack([values, 1 - values]) if classes == 1 else values
            values = np.log(values.clip(np.finfo(np.float64).tiny))
        others = np.delete(values, index, axis=1)
        log_odds = values[:, index] - (logsumexp(others, axis=1) if others.size else 0)
        return np.column_stack([expit(log_odds), log_odds]).astype(np.float32)
