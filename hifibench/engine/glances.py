"""Small views of the place where the target's face is: to see near copies, and for reports."""

from dataclasses import replace

import cv2
import numpy as np

from ..cache.store import Cache
from ..core.arrays import Pixels
from ..faces.align import cut
from ..faces.face import Face
from ..media.images import encode_image
from .sighting import GetPixels, Sighting
from .signatures import ENGINE_VERSION

_GREY_SIDE = 32
_THUMBNAIL_SIDE = 112


class Glances:
    def __init__(self, cache: Cache, thumbnails: bool) -> None:
        self._thumbnails = thumbnails
        self._shelf = cache.shelf("glances", ENGINE_VERSION, thumbnails)

    def __contains__(self, key: str) -> bool:
        return key in self._shelf

    def take(self, frame: Sighting, face: Face, pixels: GetPixels, synthetic: bool) -> Sighting:
        if (key := frame.key(face)) not in self._shelf:
            views = cv2.cvtColor(
                _square(pixels(), face, 0.8, _GREY_SIDE), cv2.COLOR_RGB2GRAY
            ).tobytes()
            if self._thumbnails:
                thumbnail = _square(pixels(), face, 1.4, _THUMBNAIL_SIDE)
                views += encode_image(thumbnail, ".jpg", synthetic=synthetic, quality=80)
            self._shelf.put(key, views)
        return replace(frame, glance=key)

    def difference(self, first: str, second: str) -> float:
        """The mean absolute difference, in grey levels."""
        a, b = (
            np.frombuffer(v, np.uint8, _GREY_SIDE**2) for v in self._shelf.get_all([first, second])
        )
        return float(cv2.norm(a, b, cv2.NORM_L1)) / a.size

    def thumbnail(self, key: str | None) -> bytes | None:
        return (self._shelf.get(key or "") or b"")[_GREY_SIDE**2 :] or None


def _square(pixels: Pixels, face: Face, reach: float, side: int) -> Pixels:
    centre, half = (face.box[:2] + face.box[2:]) / 2, max(1, reach * np.sqrt(face.area) / 2)
    square = cut(pixels, *(round(edge) for edge in (*(centre - half), *(centre + half))))
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)
