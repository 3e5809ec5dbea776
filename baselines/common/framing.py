"""How a generator's crop is cut."""

from typing import Annotated

import numpy as np
from pydantic import (
    Field,
)

from hifibench.core.settings import Settings
from hifibench.faces.align import AlignedCrop, Template, portrait
from hifibench.faces.face import Face

_Points = Annotated[tuple[tuple[float, float], ...], Field(min_length=5, max_length=5)]


class Framing(Settings):
    """The square crop that a generator works on."""

    template: Template | _Points = "ffhq"  # a name, or five points as shares of the side
    size: int = Field(256, ge=16, le=4096)

    def crop(self) -> AlignedCrop:
        if isinstance(self.template, str):
            return portrait(self.template, self.size)
        points = tuple((x * self.size, y * self.size) for x, y in self.template)
        return AlignedCrop(points, (self.size, self.size), smooth=True)

    def face(self) -> Face:
        """Where a face lies in the crop."""
        return Face.around(np.array(self.crop().template))
