from typing import Annotated

from pydantic import Field

from hifibench.core.settings import Settings

Share = Annotated[float, Field(ge=0, le=1)]


class Augmentation(Settings):
    """The most that each augmentation changes an image. Zero switches one off."""

    crop: float = Field(0.06, ge=0, le=0.5)  # the share of the side that is cut away
    rotation: float = Field(5, ge=0, le=45)  # degrees
    flip: Share = 0.5  # the share of images
    blur: Share = 0.2  # the share of images
    blur_sigma: float = Field(0.008, ge=0, le=0.05)  # in sides of the image
    brightness: Share = 0.2
    saturation: Share = 0.2
    contrast: Share = 0.2
    colour: Share = 0.05  # each channel's gain
