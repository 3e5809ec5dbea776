"""Following one person through a clip, however far apart its frames are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache as remember
from functools import cached_property

import cv2
import numpy as np

from ..core.arrays import Array, Pixels, unit
from ..core.devices import one_torch_thread
from ..faces.face import Face
from ..media.outlines import green, outline
from ..networks.dlib import Dlib
from ..networks.network import Model
from ..weights.store import locate

_SAME_PERSON = 0.45  # a centred cosine between those of strangers and of one person's poses
_SAME_PLACE = 0.15  # enough for a lone face that has stayed in its scene: a hand may cover it
_UNCHANGED = 10  # grey levels between two tiny aligned faces
_STILL = 6  # and between most of two outlines; portraits before one wall differ by 10 or more
_REMEMBERED = 4  # the first face, and the latest


@dataclass
class _Look:
    crop: Array

    @cached_property
    def vector(self) -> Array:
        with one_torch_thread():  # the workers have the other cores
            return np.asarray(unit(_recogniser().forward(self.crop[None]))[0])


class Follower:
    """The recogniser is asked only where the face has moved or changed."""

    def __init__(self) -> None:
        self._kept: list[_Look] = []
        self._candidates: dict[Face, _Look] = {}
        self._last: Face | None = None
        self._scene: Array | None = None  # the last frame's outline, if that face was alone

    @property
    def has_begun(self) -> bool:
        return self._last is not None

    def keep(self, pixels: Pixels, face: Face, alone: bool) -> None:
        self._last, self._scene = face, green(outline(pixels)) if alone else None
        self._kept.append(self._candidates.pop(face, None) or _Look(Dlib.crop(pixels, face)))
        del self._kept[1 : 1 - _REMEMBERED]

    def among(self, pixels: Pixels, faces: Sequence[Face]) -> Face | None:
        assert self._last is not None
        looks = [_Look(Dlib.crop(pixels, face)) for face in faces]
        self._candidates = dict(zip(faces, looks, strict=True))
        near = [n for n, face in enumerate(faces) if face.overlap(self._last) > 0.3]
        if len(near) == 1 and _change(looks[near[0]].crop, self._kept[-1].crop) < _UNCHANGED:
            return faces[near[0]]
        likeness = np.max([[a.vector @ b.vector for b in self._kept] for a in looks], axis=1)
        stays = (
            len(near) == len(faces) == 1
            and self._scene is not None
            and np.percentile(abs(green(outline(pixels)) - self._scene), 80) < _STILL
        )
        least = _SAME_PLACE if stays else _SAME_PERSON
        return faces[likeness.argmax()] if likeness.max() > least else None


def _change(first: Array, second: Array) -> float:
    tiny = (cv2.resize(crop, (15, 15), interpolation=cv2.INTER_AREA) for crop in (first, second))
    return float(cv2.absdiff(*tiny).mean())


@remember
def _recogniser() -> Model:
    network = Dlib(kind="dlib")
    return network.load(locate(network) or [], "cpu")
