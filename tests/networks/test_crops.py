"""Crops that start from a box, and the conversions from our finder's boxes to dlib's."""

import numpy as np
import pytest
from support.upstream import assert_crops_match, shots

from hifibench.detectors import ffpp_xception
from hifibench.detectors.dfb_xception import DFB_CROP
from hifibench.detectors.dfdc_b7 import DfdcCrop
from hifibench.detectors.sbi import SbiCrop
from hifibench.faces.align import ARCFACE_112
from hifibench.faces.boxes import DLIB_CNN, DLIB_HOG, Square
from hifibench.faces.face import Face
from hifibench.faces.warps import invert, similarity, transform
from hifibench.networks import hopenet
from hifibench.networks.deep3d import Deep3dCrop
from hifibench.networks.facenet import FaceNetCrop
from hifibench.networks.ringnet import RingNetCrop

# What dlib 20 finds on the astronaut, who was not part of the fit.
ASTRONAUT_HOG = (175, 76, 265, 166)
ASTRONAUT_CNN = (165, 73, 263, 171)
ASTRONAUT_DFB_POINTS = ((200, 98), (250, 100), (225, 127), (209, 139), (238, 151))


@pytest.mark.parametrize(
    ("name", "crop"), [("hopenet", hopenet.HopenetCrop), ("ffpp-xception", ffpp_xception.FfppCrop)]
)
def test_crop_from_dlibs_box_matches_upstream(name, crop):
    assert_crops_match(name, crop(square=None))


def test_square_scales_and_moves_by_the_mean_side():
    box = np.array([10.0, 20.0, 90.0, 140.0])
    np.testing.assert_allclose(Square(0.5, (0.1, -0.2)).around(box), [35, 35, 85, 85])


@pytest.mark.parametrize(
    ("square", "theirs", "crop"),
    [
        (DLIB_HOG, ASTRONAUT_HOG, ffpp_xception.FfppCrop()),
        (DLIB_CNN, ASTRONAUT_CNN, hopenet.HopenetCrop()),
    ],
)
def test_converted_box_is_nearer_to_dlibs_and_is_the_one_cropped(square, theirs, crop):
    pixels, face = next(shots())
    converted, dlibs = square.around(face.box), Face(np.array(theirs), face.points)
    assert dlibs.overlap(Face(converted, face.points)) > max(0.75, dlibs.overlap(face))
    np.testing.assert_array_equal(
        crop(pixels, face), type(crop)(square=None)(pixels, Face(converted.round(), face.points))
    )


def test_fitted_template_is_nearer_to_deepfakebenchs_alignment():
    _, face = next(shots())
    template = (np.array(ARCFACE_112) * 256 / 112 + 38.4) / 1.3
    corners = np.array([(64, 64), (192, 64), (64, 192), (192, 192)])
    in_frame = transform(corners, invert(similarity(np.array(ASTRONAUT_DFB_POINTS), template)))
    fitted, unfitted = (
        np.linalg.norm(transform(in_frame, matrix) - corners, axis=1).mean()
        for matrix in (DFB_CROP.matrix(face), similarity(face.points, template))
    )
    assert fitted < min(unfitted, 2 * 3.1)  # twice the residual of the fit


def test_ringnet_crop_frames_the_face_loosely_and_repeats_the_edge():
    pixels = np.full((200, 400, 3), 50, np.uint8)
    pixels[10:110, 100:200] = 255
    crop = RingNetCrop()(pixels, Face(np.array([100.0, 10, 200, 110]), np.zeros((5, 2))))
    rows, columns = np.nonzero(crop[..., 0] > 150)
    edges = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    np.testing.assert_allclose(edges, [54.6, 67.8, 169.4, 182.6], atol=1.5)
    assert crop.min() == 50


@pytest.mark.parametrize("shift", [-2000, -230, 0, 270, 2000])
@pytest.mark.parametrize(
    ("crop", "side"),
    [
        (hopenet.HopenetCrop(), 224),
        (RingNetCrop(), 224),
        (Deep3dCrop(), 224),
        (FaceNetCrop(), 160),
        (ffpp_xception.FfppCrop(), 299),
        (DfdcCrop(), 380),
        (SbiCrop(), 380),
    ],
)
def test_crop_keeps_its_size_wherever_the_face_is(crop, side, shift):
    pixels, face = next(shots())
    moved = Face(face.box + np.tile((shift, 0), 2), face.points + np.array((shift, 0)))
    cut = crop(pixels, moved)
    assert (cut.shape, cut.dtype) == ((side, side, 3), np.uint8)
