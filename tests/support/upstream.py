"""Comparing networks and crops with what their makers' code gave."""

import json

import numpy as np
from parity import seeded
from PIL import Image
from skimage.data import astronaut

from hifibench.faces.face import Face

CROPS = json.loads((seeded.HERE / "crops" / "face.json").read_text())


def picture(name):
    return np.array(Image.open(seeded.HERE / name).convert("RGB"))


def slices(cases):
    """The cases' inputs as one batch."""
    image, places = astronaut(), [case["slice"] for case in cases]
    return np.stack([image[y : y + height, x : x + width] for y, x, height, width in places])


def assert_parity(name, forward):
    spec = seeded.fixture(name)
    rows = forward(slices(spec["cases"]))
    assert rows.dtype == np.float32
    for row, case in zip(rows, spec["cases"], strict=True):
        parts = {
            "values": row,
            "first": row[:64],
            "last": row[-64:],
            "strided": row[::32],
            "norm": np.linalg.norm(row),
        }
        for part, expected in case["expected"].items():
            assert np.shape(parts[part]) == np.shape(expected)
            np.testing.assert_allclose(parts[part], expected, rtol=0, atol=spec["tolerance"])


def shots():
    """The upright face, and the tilted one in a corner, with the finder's answer for each."""
    for pixels, case in zip(
        (astronaut(), picture("crops/corner.png")), CROPS["cases"], strict=True
    ):
        yield pixels, Face(np.array(case["box"]), np.array(case["landmarks"]))


def assert_crops_match(name, crop):
    tolerance = CROPS["tolerance"]["warp" if name in ("cosface", "arcface") else "resize"]
    for (pixels, face), case in zip(shots(), CROPS["cases"], strict=True):
        ours, theirs = crop(pixels, face), picture(f"crops/{case['crops'][name]['file']}")
        assert (ours.shape, ours.dtype) == (theirs.shape, np.uint8)
        difference = np.abs(ours.astype(int) - theirs)
        assert difference.max() <= tolerance["max"]
        assert difference.mean() <= tolerance["mean"]
