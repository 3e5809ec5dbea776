"""SCRFD (Guo et al. 2021), the face finder of insightface's buffalo_l."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from pydantic import Field

from ..core.arrays import Array, Pixels
from ..core.errors import InputError
from ..weights.catalogue import Download, Weights
from ..weights.onnx_files import graph_file
from .face import Face
from .finder import Find, Finder

_STRIDES = 8, 16, 32
_VALUES = 1, 4, 10  # a score, distances to the box's four edges, and offsets of five points
_MOST_OVERLAP = 0.4


def buffalo_weights(file: str, sha256: str) -> Weights:
    """The catalogue entry for one model of the buffalo_l pack."""
    pack = "https://github.com/deepinsight/insightface/releases/download/v0.7/buffalo_l.zip"
    return Weights(
        maker="InsightFace",
        address="https://github.com/deepinsight/insightface/releases/tag/v0.7",
        licence="non-commercial research only",
        megabytes=289,
        downloads=(Download(file, pack, sha256, member=file),),
    )


def _anchors(side: int, stride: int) -> Array:
    """Each anchor's x, y and stride: two to a cell, row by row."""
    y, x = np.mgrid[0:side:stride, 0:side:stride].reshape(2, -1)
    return np.column_stack([x, y, np.full_like(x, stride)]).repeat(2, axis=0)


def _letterbox(pixels: Pixels, side: int) -> tuple[Array, float]:
    """The graph's input, with the frame at its top left, and the scale from frame to input."""
    ratio = pixels.shape[0] / pixels.shape[1]
    size = (side / ratio, side) if ratio > 1 else (side, side * ratio)
    width, height = (max(int(length), 1) for length in size)
    canvas = np.zeros((1, side, side, 3), np.float32)
    canvas[0, :height, :width] = cv2.resize(pixels, (width, height))
    return (canvas.transpose(0, 3, 1, 2) - 127.5) / 128, height / pixels.shape[0]


class Scrfd(Finder):
    weights = buffalo_weights(
        "det_10g.onnx", "5838f7fe053675b1c7a08b633df49e7af5495cee0493c7dcf6697200b85b5b91"
    )
    runtime = "onnxruntime"

    size: int = Field(640, ge=128, le=4096, multiple_of=32)  # the frame's longer side becomes this
    threshold: float = Field(0.5, gt=0, lt=1)

    def load(self, files: Sequence[Path], device: str) -> Find:
        from ..weights.sessions import Session

        session = Session(graph_file(files), device)
        levels = {side: [_anchors(side, s) for s in _STRIDES] for side in (self.size, 128)}
        sizes = [output.size for output in session.run(np.zeros((1, 3, self.size, self.size)))]
        if sizes != [len(level) * values for values in _VALUES for level in levels[self.size]]:
            raise InputError(f"{session.path}: not SCRFD with five landmarks, such as det_10g.onnx")

        def search(pixels: Pixels, side: int) -> list[Face]:
            batch, scale = _letterbox(pixels, side)
            outputs = session.run(batch)
            scores, edges, offsets = (
                np.concatenate([level.reshape(-1, values) for level in outputs[start : start + 3]])
                for start, values in zip((0, 3, 6), _VALUES, strict=True)
            )
            likely = scores[:, 0] >= self.threshold
            centre, stride = np.hsplit(np.concatenate(levels[side])[likely] / scale, [2])
            boxes = np.tile(centre, 2) + edges[likely] * stride * (-1, -1, 1, 1)
            points = np.tile(centre, 5) + offsets[likely] * stride
            rectangles = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2] + 1]).tolist()
            kept = cv2.dnn.NMSBoxes(rectangles, scores[likely, 0].tolist(), 0, _MOST_OVERLAP)
            return [
                Face(boxes[n], points[n].reshape(5, 2), confidence=float(scores[likely][n, 0]))
                for n in kept
            ]

        def find(pixels: Pixels) -> list[Face]:
            # A face that fills the input is larger than any anchor, so try a small input too.
            resizable = session.input_shape[2] is None
            return search(pixels, self.size) or (search(pixels, 128) if resizable else [])

        return find
