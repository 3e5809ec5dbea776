"""The script that hifibench is timed against: python competent.py PAIRS DIR...

It uses hifibench's face finder, crops and torch modules, so both give the same numbers. For each
method, a frame is decoded once, searched once and embedded once, in channels-last batches.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from hifibench.faces.face import largest
from hifibench.faces.finder import Finder
from hifibench.networks.network import Network
from hifibench.weights.store import locate

Frame = tuple[str, int | None]
KINDS = ("cosface", "hopenet", "deep3d", "inception")

finder = Finder.named("mtcnn")
find = finder.load(locate(finder), "cpu")
networks = {kind: Network.named(kind).build(locate(Network.named(kind))) for kind in KINDS}
sharpness = Network.named("smd2").load([], "cpu")


def frames_of(pairs: list[dict[str, Any]], folder: Path) -> tuple[list[Frame], list[Frame]]:
    """The real frames, each once, and the swaps."""
    real = dict.fromkeys(tuple(pair[role]) for pair in pairs for role in ("target", "source"))
    swaps = [(str(folder / pair["result"]), pair["target"][1]) for pair in pairs]
    return list(real), swaps


def read_frames(frames: list[Frame]) -> Any:
    """Yield BGR frames from one pass through each file."""
    wanted = defaultdict(set)
    for path, index in frames:
        wanted[path].add(index)
    for path, indices in wanted.items():
        capture = cv2.VideoCapture(path)
        for index in range(max(indices) + 1):
            if index in indices:
                yield (path, index), capture.read()[1]
            else:
                capture.grab()


def forward(kind: str, crops: list[np.ndarray]) -> np.ndarray:
    batch = torch.from_numpy(np.stack(crops)).permute(0, 3, 1, 2) / 255
    with torch.inference_mode():
        return networks[kind][1](batch).numpy()


def extract(real: list[Frame], swaps: list[Frame]) -> dict[str, dict[Frame, np.ndarray]]:
    features, crops = defaultdict(dict), defaultdict(dict)
    for frame, image in read_frames(real + swaps):
        face = largest(find(image := cv2.cvtColor(image, cv2.COLOR_BGR2RGB)))
        features["smd2"][frame] = sharpness.forward(sharpness.crop(image, face)[None])[0]
        for kind in KINDS:
            crops[kind][frame] = networks[kind][0](image, face)
    for kind in KINDS:
        networks[kind][1].to(memory_format=torch.channels_last)
        frames = list(crops[kind])
        for start in range(0, len(frames), 8):
            batch = frames[start : start + 8]
            features[kind].update(
                zip(batch, forward(kind, [crops[kind][f] for f in batch]), strict=True)
            )
    return features


def fid(first: np.ndarray, second: np.ndarray) -> float:
    """torch-fidelity's arithmetic."""
    a, b = (torch.from_numpy(np.cov(rows, rowvar=False)) for rows in (first, second))
    shift = np.square(first.mean(0) - second.mean(0)).sum()
    return float(shift + (a + b).trace() - 2 * torch.linalg.eigvals(a @ b).sqrt().real.sum())


def score(pairs: list[dict[str, Any]], folder: Path) -> dict[str, float]:
    real, swaps = frames_of(pairs, folder)
    features = extract(real, swaps)
    targets = [tuple(pair["target"]) for pair in pairs]
    owners = {
        tuple(pair[role]): pair[f"{role}_identity"]
        for pair in pairs
        for role in ("source", "target")
    }

    def rows(kind: str, frames: list[Frame]) -> np.ndarray:
        return np.array([features[kind][frame] for frame in frames], float)

    def error(kind: str, part: slice) -> float:
        return np.linalg.norm((rows(kind, swaps) - rows(kind, targets))[:, part], axis=1).mean()

    gallery = rows("cosface", real)
    nearest = (rows("cosface", swaps) @ gallery.T / np.linalg.norm(gallery, axis=1)).argmax(axis=1)
    return {
        "id": 100
        * np.mean(
            [owners[real[n]] == p["source_identity"] for n, p in zip(nearest, pairs, strict=True)]
        ),
        "pose": error("hopenet", slice(None)),
        "expression": error("deep3d", slice(80, 144)),
        "smd2": rows("smd2", swaps)[:, 0].mean(),
        "fid": fid(rows("inception", swaps), rows("inception", targets)),
    }


if __name__ == "__main__":
    table, *folders = sys.argv[1:]
    listed = json.loads(Path(table).read_text())
    print(json.dumps({Path(folder).name: score(listed, Path(folder)) for folder in folders}))
