"""A classical swap: warp the source onto the target's landmarks, match colours, and blend."""

import cv2
import numpy as np

from hifibench.core.arrays import Array, Pixels
from hifibench.faces.align import paste_back, sharp_portrait
from hifibench.faces.face import FaceImage
from hifibench.methods.method import Generator, Swap

_SIDE = 256
_CROP = sharp_portrait("arcface", _SIDE)


def _face_mask() -> Array:
    """A soft ellipse from the brows to the chin, in the aligned crop."""
    mask = np.zeros((_SIDE, _SIDE), np.float32)
    cv2.ellipse(mask, (128, 156), (78, 88), 0, 0, 360, (1.0,), thickness=-1)
    return cv2.GaussianBlur(mask, (0, 0), 5)


_MASK = _face_mask()


def _match_colours(face: Pixels, reference: Pixels) -> Pixels:
    """Give the masked part of `face` the mean and deviation that `reference` has in Lab."""
    inside = (_MASK > 0.5).astype(np.uint8)
    lab, wanted = (cv2.cvtColor(image, cv2.COLOR_RGB2LAB) for image in (face, reference))
    (mean, spread), (new_mean, new_spread) = (
        np.squeeze(cv2.meanStdDev(i, mask=inside)) for i in (lab, wanted)
    )
    gain = (new_spread + 1) / (spread + 1)  # grey images have no spread in a and b
    moved = cv2.transform(lab, np.column_stack([np.diag(gain), new_mean - gain * mean]))
    return cv2.cvtColor(moved, cv2.COLOR_LAB2RGB)


def warp(source: FaceImage, target: FaceImage, seed: int = 0) -> Pixels:
    face = _match_colours(_CROP(source.pixels, source.face), _CROP(target.pixels, target.face))
    return paste_back(face, target.pixels, _CROP.matrix(target.face), _MASK)


class Warp(Generator):
    def load(self, device: str) -> Swap:
        return warp
