"""Inputs for timing: real faces in 720p videos and in 256 crops, and seeded evaluators."""

import json
import os
import struct
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import cv2
import numpy as np
import yaml
from skimage import data

from hifibench import Results
from hifibench.core.arrays import Pixels
from hifibench.datasets.orl import Orl
from hifibench.faces.face import Size
from hifibench.media.images import read_image, write_image

METHODS = [f"method{n}" for n in range(4)]
ENCODED = 8  # people with videos of their own; any others get copies
METRICS = {
    "id": {"kind": "id_retrieval", "network": "cosface"},
    "pose": {"kind": "pose_error", "network": "hopenet"},
    "expression": {"kind": "expression_error", "network": "deep3d"},
    "smd2": {"kind": "smd2"},
    "fid": {"kind": "frechet", "network": "inception"},
}
FACES = [
    [read_image(path) for path in person.targets] for person in Orl(kind="orl").everyone().values()
]


def add_seeded_weights(folder: Path, *more: str) -> None:
    os.environ["HIFIBENCH_WEIGHTS"] = str(folder / "weights")
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from support.seeded_weights import add_seeded

    add_seeded("cosface", "hopenet", "deep3d", "inception", *more)


def check_agreement(
    results: Results, theirs: dict[str, dict[str, float]], tolerance: float
) -> None:
    worst, metric = max(
        (abs(value - results.value(method, metric)) / max(abs(value), 1e-9), metric)
        for method, row in theirs.items()
        for metric, value in row.items()
    )
    print(f"largest relative difference between their figures: {worst:.1e}, in {metric}")
    assert worst < tolerance, "the script must compute the same figures"


def write_video(path: Path, face: Pixels, length: int, size: Size = (1280, 720)) -> None:
    """A face that sways before a panning photograph, at the rate factor of FF++'s c23."""
    if path.exists():
        return
    scenery = cv2.resize(data.coffee(), (1800, 1000), interpolation=cv2.INTER_CUBIC)
    face = cv2.resize(face, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, {"crf": "23", "preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = size
        for n in range(length):
            frame = scenery[n % 280 :][:720, n % 520 :][:, :1280].copy()
            turn = cv2.getRotationMatrix2D((138, 168), 6 * np.sin(n / 11), 1)
            turn[:, 2] += 500 + 40 * np.sin(n / 23), 180
            cv2.warpAffine(face, turn, (1280, 720), frame, borderMode=cv2.BORDER_TRANSPARENT)
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(cv2.resize(frame, size), "rgb24"))
            )
        container.mux(stream.encode(None))


def videos(root: Path, couples: int, methods: Sequence[str] = METHODS) -> Path:
    """A FaceForensics++ tree. Returns its protocol."""

    def files(target: int) -> list[Path]:
        original = root / f"original_sequences/youtube/c23/videos/{target:03d}.mp4"
        return [original, *(root / m / f"{target:03d}_{target ^ 1:03d}.mp4" for m in methods)]

    def write(target: int) -> None:
        for shot, file in enumerate(files(target)):
            write_video(file, FACES[target ^ bool(shot)][shot], 490 + 5 * target)

    if not (protocol := root / "protocol.yaml").exists():
        with ThreadPoolExecutor() as pool:
            list(pool.map(write, range(min(2 * couples, ENCODED))))
        for target in range(ENCODED, 2 * couples):
            for old, new in zip(files(target % ENCODED), files(target), strict=True):
                # An MP4 `free` box makes it another file to the cache.
                new.write_bytes(old.read_bytes() + struct.pack(">I4sI", 12, b"free", target))
        for split in ("train", "val", "test"):
            listed = [
                [f"{2 * n:03d}", f"{2 * n + 1:03d}"] for n in range(couples * (split == "test"))
            ]
            (root / f"{split}.json").write_text(json.dumps(listed))
        protocol.write_text(
            yaml.safe_dump({"dataset": {"kind": "ffpp", "root": "."}, "metrics": METRICS})
        )
    return protocol


def crops(root: Path, count: int) -> Path:
    """Folders of 256×256 faces, where each pair's source is the next one's target."""

    def crop(image: int, shot: int) -> Pixels:
        move = cv2.getRotationMatrix2D((46, 56), 2 * (image // 40 % 9), 2)
        move[:, 2] += 82 + image // 360 / 8, 72
        return cv2.warpAffine(FACES[image % 40][shot], move, (256, 256), flags=cv2.INTER_CUBIC)

    def write(target: int) -> None:
        source = (target + 1) % count
        write_image(root / f"real/{target:04d}.png", crop(target, 0), synthetic=False)
        write_image(root / f"swaps/{target:04d}_{source:04d}.png", crop(source, 1), synthetic=True)

    if not (protocol := root / "protocol.yaml").exists():
        with ThreadPoolExecutor() as pool:
            list(pool.map(write, range(count)))
        metrics = {name: METRICS[name] for name in ("id", "pose", "fid")}
        metrics["similarity"] = {"kind": "id_similarity", "network": "cosface"}
        settings = {"dataset": {"kind": "folder", "root": "real"}, "metrics": metrics}
        protocol.write_text(yaml.safe_dump(settings | {"swap_faces": "target"}))
    return protocol
