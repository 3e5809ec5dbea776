"""Following people through a clip, however far apart its frames are."""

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
_NEAR = 0.3  # the overlap of boxes in one place
_REMEMBERED = 4  # the first face, and the latest


@dataclass
class _Look:
    crop: Array

    @cached_property
    def vector(self) -> Array:
        return _vector(self.crop)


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
        known = self._candidates.pop(face, None)
        self._kept.append(known or _Look(Dlib.crop(pixels, face)))
        del self._kept[1 : 1 - _REMEMBERED]

    def among(self, pixels: Pixels, faces: Sequence[Face]) -> Face | None:
        assert self._last is not None
        looks = [_Look(Dlib.crop(pixels, face)) for face in faces]
        self._candidates = dict(zip(faces, looks, strict=True))
        near = [n for n, face in enumerate(faces) if face.overlap(self._last) > _NEAR]
        if len(near) == 1 and _change(looks[near[0]].crop, self._kept[-1].crop) < _UNCHANGED:
            return faces[near[0]]
        likeness = np.max([[a.vector @ b.vector for b in self._kept] for a in looks], axis=1)
        stays = len(near) == len(faces) == 1 and _is_still(self._scene, green(outline(pixels)))
        least = _SAME_PLACE if stays else _SAME_PERSON
        return faces[int(likeness.argmax())] if likeness.max() > least else None


class Crowd:
    """Everybody in a clip. People may come, go, return and change places."""

    def __init__(self) -> None:
        self._kept: list[list[Array]] = []  # each person's appearances
        self._last: dict[int, Face] = {}  # of those who were in the frame before
        self._scene: Array | None = None

    def identify(self, pixels: Pixels, faces: Sequence[Face], vectors: Array) -> list[int]:
        """A different person's number for each face, given their `appearances`."""
        from scipy.optimize import linear_sum_assignment

        scene = green(outline(pixels))
        least = np.full((len(faces), len(self._kept)), _SAME_PERSON)
        for person, last in self._last.items() if _is_still(self._scene, scene) else ():
            near = [n for n, face in enumerate(faces) if face.overlap(last) > _NEAR]
            if len(near) == 1:
                least[near[0], person] = _SAME_PLACE
        likeness = [[max(own @ seen for seen in kept) for kept in self._kept] for own in vectors]
        margins = (np.reshape(likeness, least.shape) - least).clip(0)
        matches = zip(*linear_sum_assignment(margins, maximize=True), strict=True)
        known = {n: int(person) for n, person in matches if margins[n, person]}
        self._last, self._scene = {}, scene
        for n, face in enumerate(faces):
            if (person := known.get(n, len(self._kept))) == len(self._kept):
                self._kept.append([])
            self._kept[person].append(vectors[n])
            del self._kept[person][1 : 1 - _REMEMBERED]
            self._last[person] = face
        return list(self._last)


def appearances(pixels: Pixels, faces: Sequence[Face]) -> Array:
    """What `Crowd` tells people by. Workers can do this ahead of it, in any order."""
    return np.array([_vector(Dlib.crop(pixels, face)) for face in faces])


def _vector(crop: Array) -> Array:
    with one_torch_thread():  # the workers have the other cores
        return np.asarray(unit(_recogniser().forward(crop[None]))[0])


def _is_still(before: Array | None, now: Array) -> bool:
    return before is not None and bool(np.percentile(abs(now - before), 80) < _STILL)


def _change(first: Array, second: Array) -> float:
    tiny = (cv2.resize(crop, (15, 15), interpolation=cv2.INTER_AREA) for crop in (first, second))
    return float(cv2.absdiff(*tiny).mean())


@remember
def _recogniser() -> Model:
    network = Dlib(kind="dlib")
    return network.load(locate(network) or [], "cpu")
