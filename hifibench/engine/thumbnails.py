"""Small pictures of each frame and its face: to check results, and for reports."""

from collections.abc import Sequence

import cv2

from ..cache.code import code_key
from ..cache.store import Cache
from ..faces.warps import square_around
from ..media.outlines import outline
from ..results.pictures import report_picture
from .batch import Sample
from .extractors import Cropper, Extractor
from .signatures import ENGINE_VERSION

GREY, JPEG, OUTLINE = "grey thumbnail", "report thumbnail", "outline"


class Thumbnail(Extractor):
    def __init__(self, name: str, cache: Cache) -> None:
        self._name = name
        self.table = cache.table("thumbnails", name, ENGINE_VERSION, code_key("cv2", "PIL"))

    def takes(self, sample: Sample) -> bool:
        return bool(sample.target_face or sample.face)

    def __call__(self, samples: Sequence[Sample], cropper: Cropper) -> list[bytes]:
        return [self._take(sample) for sample in samples]

    def _take(self, sample: Sample) -> bytes:
        face, pixels = sample.target_face or sample.face, sample.pixels
        assert face is not None and pixels is not None
        if self._name == JPEG:
            return report_picture(pixels, face.box, sample.task.clip.method is not None)
        if self._name == GREY:
            return cv2.cvtColor(
                square_around(pixels, face.box, 0.8, 32), cv2.COLOR_RGB2GRAY
            ).tobytes()
        return outline(pixels).tobytes()
