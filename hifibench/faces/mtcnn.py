"""MTCNN (Zhang et al. 2016), with facenet-pytorch's weights."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from ..core.arrays import Array
from ..core.devices import is_batched
from ..core.errors import InputError
from ..weights.catalogue import Weights
from .batch import FrameBatch
from .face import Face
from .finder import Find, FindAll, Finder

if TYPE_CHECKING:
    from torch import nn

type _Found = Iterator[tuple[int, Face]]

_SMALLEST_PIXELS = 20
_SURE = 0.9  # faces mostly score above 0.99, and cups and patterns just over the threshold of 0.7
_AS_EXPECTED = 0.6  # a face with this overlap leaves no room for a better one
_STAGES = ("pnet", "rnet", "onet")


class Mtcnn(Finder):
    weights = Weights(
        maker="Zhang et al., converted by facenet-pytorch",
        address="https://github.com/timesler/facenet-pytorch",
        licence="MIT",
        megabytes=2,
        bundled=tuple(f"facenet-pytorch/facenet_pytorch/data/{stage}.pt" for stage in _STAGES),
        official=(
            "a2a71925e0b9996a42f63e47efc1ca19043e69558b5c523b978d611dfae49c8f",
            "bbb937de72efc9ef83b186c49f5f558467a1d7e3453a8ece0d71a886633f6a86",
            "165bfbe42940416ccfb977545cf0e976d5bf321f67083ae2aaaa5c764280118d",
        ),
    )

    # The search starts with faces of this share of the frame's shorter side: cost goes with its
    # inverse square. Smaller faces are looked for only if that finds none.
    smallest_face: float = Field(1 / 9, gt=0, le=1)

    def load(self, files: Sequence[Path], device: str) -> Find:
        find = self.load_batched(files, device)
        return lambda pixels: find(FrameBatch([pixels], device), [0])[0]

    def load_batched(self, files: Sequence[Path], device: str) -> FindAll:
        import torch

        from .cascade import Cascade
        from .integrals import Integrals

        cascade = Cascade(_networks(files, device))

        def search(
            frames: FrameBatch,
            rows: list[int],
            smallest: float,
            margin: int = 0,
            black: bool = True,
            windows: Array | None = None,
        ) -> _Found:
            images = frames.tensor if len(rows) == len(frames.frames) else frames.tensor[rows]
            if margin and black:
                images = torch.nn.functional.pad(images, (0, 0, *[margin] * 4))
            elif margin:
                x, y = (np.arange(-margin, n + margin).clip(0, n - 1).tolist() for n in frames.size)
                images = images[:, y][:, :, x].contiguous()
            with torch.inference_mode():
                found = cascade(Integrals(images), smallest, windows)
            for row, confidence in zip(
                found, (1 / (1 + np.exp(-found[:, 15]))).tolist(), strict=True
            ):
                box, points = row[1:5] - margin, row[5:15].reshape(5, 2) - margin
                yield rows[int(row[0])], Face(box, points, confidence < _SURE, confidence)

        def find(frames: FrameBatch, rows: Sequence[int]) -> list[list[Face]]:
            if len(frames.frames) > 1 and not is_batched(device):
                return [find(frames.only(row), [0])[0] for row in rows]
            faces: dict[int, list[Face]] = {row: [] for row in rows}
            searches = self._searches(min(frames.size))
            expected = {n: face for n, face in enumerate(frames.expected) if face and n in faces}
            if expected and searches:
                windows = np.array([face.box for face in expected.values()])
                for row, face in search(frames, list(expected), *searches[0], windows):
                    if _is_certain(face) and face.overlap(expected[row]) > _AS_EXPECTED:
                        faces[row].append(face)
            for attempt in searches:
                if faceless := sorted(row for row in rows if not faces[row]):
                    for row, face in search(frames, faceless, *attempt):
                        faces[row].append(face)
            # Parts of an upturned head can pass for a poor upright face.
            if poor := sorted(
                row for row in rows if faces[row] and not any(map(_is_certain, faces[row]))
            ):
                turned = FrameBatch([frames.frames[row][::-1, ::-1] for row in poor], device)
                smallest, last = searches[0][0], np.array(frames.size) - 1
                for n, face in search(turned, list(range(len(poor))), smallest):
                    if _is_certain(face) and face.is_upright:
                        box = np.concatenate([last - face.box[2:], last - face.box[:2]])
                        faces[poor[n]] = [replace(face, box=box, points=last - face.points)]
            return [faces[row] for row in rows]

        return find

    def _searches(self, side: int) -> list[tuple[float, int, bool]]:
        """Each attempt's smallest face, its margin, and whether that is black or the edge again."""
        usual = max(_SMALLEST_PIXELS, side * self.smallest_face)
        tight_crops = (large := max(usual, side / 2), side // 8, True), (large, side // 4, False)
        small = max(_SMALLEST_PIXELS, usual / 4), 0, True
        attempts = dict.fromkeys([(usual, 0, True), *tight_crops, small])
        return [a for a in attempts if side >= _SMALLEST_PIXELS and side + 2 * a[1] > a[0]]


def _is_certain(face: Face) -> bool:
    return (face.confidence or 0) > 0.99


def _networks(files: Sequence[Path], device: str) -> list[nn.Module]:
    import torch

    from ..weights.tensors import load_strictly, read_tensors
    from .mtcnn_networks import stages

    by_stage = {file.stem: file for file in files}
    if set(by_stage) != set(_STAGES):
        raise InputError("mtcnn takes the files pnet.pt, rnet.pt and onet.pt")
    networks = []
    for name, network in zip(_STAGES, stages(), strict=True):
        load_strictly(network, read_tensors(by_stage[name]), by_stage[name])
        networks.append(network.to(device, memory_format=torch.channels_last))  # type: ignore[call-overload]
    return networks
