"""How a generator's crop is cut."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from hifibench.core.settings import Settings
from hifibench.faces.align import AlignedCrop, SharpCrop, Template, portrait
from hifibench.faces.face import Face

_Points = Annotated[tuple[tuple[float, float], ...], Field(min_length=5, max_length=5)]


class Framing(Settings):
    """The square crop that a generator works on."""

    template: Template | _Points = "ffhq"  # a name, or five points as shares of the side
    size: int = Field(256, ge=16, le=4096)
    # What a crop that shrinks goes through. A checkpoint that names none was trained on the first.
    filter: Literal["gaussian", "lanczos"] = "gaussian"

    def crop(self) -> AlignedCrop:
        size = self.size, self.size
        if isinstance(self.template, str):
            points = portrait(self.template, self.size).template
        else:
            points = tuple((x * self.size, y * self.size) for x, y in self.template)
        if self.filter == "lanczos":
            return SharpCrop(points, size, beyond=1)
        return AlignedCrop(points, size, smooth=True)

    def face(self) -> Face:
        """Where a face lies in the crop."""
        return Face.around(np.array(self.crop().template))
