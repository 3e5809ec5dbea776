"""Fit the conversions from MTCNN's boxes and points to dlib's, and print their residuals.

Usage: python benchmarks/fit_dlib.py LONDON_FOLDER (needs dlib, which hifibench itself does not)
"""

import sys
from importlib.metadata import distribution
from pathlib import Path

import dlib
import numpy as np
from PIL import Image

from hifibench.faces.align import ARCFACE_112
from hifibench.faces.face import largest
from hifibench.faces.finder import Finder
from hifibench.faces.warps import similarity, transform
from hifibench.weights.store import locate

MODELS = distribution("face_recognition_models").locate_file("face_recognition_models/models")
DFB_POINTS = 37, 44, 30, 49, 55
DFB_TEMPLATE = (np.array(ARCFACE_112) * 256 / 112 + 38.4) / 1.3


def measure(folder):
    """Each photograph's MTCNN face, dlib's two squares and its matrix to DeepfakeBench's crop."""
    mtcnn = Finder.named("mtcnn")
    find = mtcnn.load(locate(mtcnn), "cpu")
    hog = dlib.get_frontal_face_detector()
    cnn = dlib.cnn_face_detection_model_v1(str(MODELS / "mmod_human_face_detector.dat"))
    predictor = dlib.shape_predictor(str(MODELS / "shape_predictor_68_face_landmarks.dat"))
    random = np.random.default_rng(0)
    for path in sorted(folder.rglob("*.jpg")):
        side = int(random.integers(270, 400))  # dlib's squares come in steps of 6/5: span two
        pixels = np.array(Image.open(path).convert("RGB").resize((side, side)))
        square = max(hog(pixels, 1), key=dlib.rectangle.area)
        parts = predictor(pixels, square)
        points = np.array([(parts.part(index).x, parts.part(index).y) for index in DFB_POINTS])
        squares = square, max(cnn(pixels, 0), key=lambda found: found.confidence).rect
        edges = [(each.left(), each.top(), each.right(), each.bottom()) for each in squares]
        yield largest(find(pixels)), *edges, similarity(points, DFB_TEMPLATE)


def rms(values):
    return np.sqrt(np.square(values).reshape(len(values), -1).sum(axis=1).mean())


def fit_square(name, ours, theirs):
    extent, side = ((box[:, 2:] - box[:, :2]).mean(axis=1) for box in (ours, theirs))
    shift = (theirs[:, :2] + theirs[:, 2:] - ours[:, :2] - ours[:, 2:]) / 2 / extent[:, None]
    scale = side / extent
    print(
        f"{name}: scale {scale.mean():.3f}, offset {shift.mean(axis=0).round(3)}; residual of side "
        f"{scale.std() / scale.mean():.1%}, of centre "
        f"{rms((shift - shift.mean(axis=0)) / scale[:, None]):.1%}"
    )


def fit_template(faces, matrices):
    landed = [transform(face.points, matrix) for face, matrix in zip(faces, matrices, strict=True)]
    template = np.mean(landed, axis=0)
    print("DeepfakeBench template:", template.round(1).tolist())
    corners = np.array([(64, 64), (192, 64), (64, 192), (192, 192)])
    for name, onto in ("fitted", template), ("upstream's", DFB_TEMPLATE):
        moved = [transform(corners, similarity(points, onto)) - corners for points in landed]
        print(f"  {name} moves the corners of the central half {rms(np.vstack(moved)):.1f} px")


if __name__ == "__main__":
    faces, hogs, cnns, matrices = zip(*measure(Path(sys.argv[1])), strict=True)
    print(len(faces), "photographs")
    boxes = np.array([face.box for face in faces])
    fit_square("HOG", boxes, np.array(hogs))
    fit_square("CNN", boxes, np.array(cnns))
    fit_template(faces, matrices)
