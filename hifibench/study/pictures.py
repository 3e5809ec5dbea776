"""Pictures that tell nothing of their method, except by what they show."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image

from ..core.arrays import Pixels
from ..faces.face import Face, size_of
from ..media.images import encode_image

SIDE = 384
_MARGIN = 1.6  # times the face's box, so that the seam shows
_LIFT = 0.06  # of the square, since the box leaves out the hair
_TIME = 946_684_800  # any one that a zip file can hold


def portrait(pixels: Pixels, face: Face, *, synthetic: bool) -> bytes:
    """A square around the face, as JPEG. Swaps are cut around their target's face, all alike."""
    frame = np.array(size_of(pixels))
    side = min(_MARGIN * (face.box[2:] - face.box[:2]).max(), frame.max())
    corner = (face.box[:2] + face.box[2:] - side) / 2 - (0, _LIFT * side)
    spare = frame - side  # where it is negative, the whole frame goes in the middle
    corner = np.where(spare < 0, spare / 2, corner.clip(0, spare.clip(0)))
    left, top, size = round(corner[0]), round(corner[1]), round(side)
    square = Image.fromarray(pixels).crop((left, top, left + size, top + size))
    resized = np.asarray(square.resize((SIDE, SIDE), Image.Resampling.LANCZOS))
    return encode_image(resized, ".jpg", synthetic=synthetic)


def write_pictures(folder: Path, pictures: Mapping[str, bytes]) -> None:
    """In the order of their names, with one time and one length: a blurred swap packs smaller."""
    folder.mkdir(parents=True)
    length = max(map(len, pictures.values()))
    for name in sorted(pictures):
        (folder / name).write_bytes(pictures[name].ljust(length, b"\0"))
        os.utime(folder / name, (_TIME, _TIME))
