"""MTCNN (Zhang et al. 2016), from facenet-pytorch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import Field

from ..core.arrays import Pixels
from ..core.errors import InputError
from ..weights.catalogue import Weights
from .face import Face
from .finder import Find, Finder

_SMALLEST_PIXELS = 20
_SURE = 0.9  # faces mostly score above 0.99, and cups and patterns just over the threshold of 0.7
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
        import torch
        from facenet_pytorch.models import mtcnn
        from facenet_pytorch.models.utils.detect_face import detect_face

        from ..weights.tensors import load_strictly, read_tensors

        by_stage = {file.stem: file for file in files}
        if set(by_stage) != set(_STAGES):
            raise InputError("mtcnn takes the files pnet.pt, rnet.pt and onet.pt")
        stages = [
            load_strictly(net(pretrained=False), read_tensors(by_stage[name]), by_stage[name])
            for name, net in zip(_STAGES, (mtcnn.PNet, mtcnn.RNet, mtcnn.ONet), strict=True)
        ]

        for stage in stages:
            stage.to(device, memory_format=torch.channels_last)

        def search(pixels: Pixels, smallest: float, margin: int = 0) -> list[Face]:
            if margin:
                pixels = np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)))
            if min(pixels.shape[:2]) <= smallest:
                return []
            # The pyramid is quickest from separate colour planes, and the stages from interleaved.
            planes = torch.tensor(pixels, device=device).permute(2, 0, 1).contiguous()
            with torch.inference_mode():
                boxes, points = detect_face(
                    planes.permute(1, 2, 0), smallest, *stages, [0.6, 0.7, 0.7], 0.709, device
                )
            return [
                Face(box[:4].astype(float) - margin, five.astype(float) - margin, box[4] < _SURE)
                for box, five in zip(boxes[0], points[0], strict=True)
            ]

        def find(pixels: Pixels) -> list[Face]:
            side = min(pixels.shape[:2])
            usual = max(_SMALLEST_PIXELS, side * self.smallest_face)
            small = max(_SMALLEST_PIXELS, usual / 4)
            return (
                search(pixels, usual)
                or search(pixels, max(usual, side / 2), margin=side // 8)  # a tight crop
                or (search(pixels, small) if small < usual else [])
            )

        return find
