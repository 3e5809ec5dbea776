"""Small pictures of the place where the target's face is: to see near copies, and for reports."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..cache.code import code_key
from ..cache.store import Cache
from ..core.arrays import Pixels
from ..faces.resampling import rectangle
from ..media.images import encode_image
from .batch import Sample
from .extractors import Cropper, Extractor
from .signatures import ENGINE_VERSION

GREY, JPEG = "grey thumbnail", "report thumbnail"


class Thumbnail(Extractor):
    def __init__(self, name: str, cache: Cache) -> None:
        self._name = name
        self.table = cache.table("thumbnails", name, ENGINE_VERSION, code_key("cv2", "PIL"))

    def takes(self, sample: Sample) -> bool:
        return bool(sample.target_face or sample.face)

    def __call__(self, samples: Sequence[Sample], cropper: Cropper) -> list[bytes]:
        return [_grey(sample) if self._name == GREY else _jpeg(sample) for sample in samples]


def _grey(sample: Sample) -> bytes:
    return cv2.cvtColor(_square(sample, 0.8, 32), cv2.COLOR_RGB2GRAY).tobytes()


def _jpeg(sample: Sample) -> bytes:
    synthetic = sample.task.clip.method is not None
    return encode_image(_square(sample, 1.4, 112), ".jpg", synthetic=synthetic, quality=80)


def _square(sample: Sample, reach: float, side: int) -> Pixels:
    face = sample.target_face or sample.face
    assert face is not None and sample.pixels is not None
    centre, half = (face.box[:2] + face.box[2:]) / 2, max(1, reach * np.sqrt(face.area) / 2)
    left, top, right, bottom = (round(edge) for edge in (*(centre - half), *(centre + half)))
    square = rectangle(sample.pixels, left, top, right, bottom)
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)
