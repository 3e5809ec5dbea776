"""The two scripts that hifibench is timed against: python peers.py usual|competent PAIRS DIR...

Both use hifibench's face finder, crops and torch modules, so all three give the same numbers.
For each method, a frame is searched once and embedded once.
"""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import scipy.linalg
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


def read_frames(frames: list[Frame], convert_all: bool) -> Any:
    """Yield BGR frames from one pass through each file."""
    wanted = defaultdict(set)
    for path, index in frames:
        wanted[path].add(index)
    for path, indices in wanted.items():
        if indices == {None}:
            yield (path, None), cv2.imread(path)
            continue
        capture = cv2.VideoCapture(path)
        for index in range(max(indices) + 1):
            if index in indices:
                yield (path, index), capture.read()[1]
            else:
                capture.read() if convert_all else capture.grab()


def forward(kind: str, crops: list[np.ndarray], channels_last: bool) -> np.ndarray:
    batch = torch.from_numpy(np.stack(crops)).permute(0, 3, 1, 2) / 255
    with torch.inference_mode():
        return networks[kind][1](batch if channels_last else batch.contiguous()).numpy()


def usual(real: list[Frame], swaps: list[Frame]) -> dict[str, dict[Frame, np.ndarray]]:
    """Extract frames and landmarks to disk, then make one pass for each metric at batch 1."""
    features, files, faces = defaultdict(dict), {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for frame, image in read_frames(real + swaps, convert_all=True):
            files[frame] = frame[0] if frame[1] is None else f"{folder}/{len(files)}.png"
            if frame[1] is not None:
                cv2.imwrite(files[frame], image)
            faces[frame] = largest(find(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)))
        for kind in (*KINDS, "smd2"):
            for frame in swaps if kind == "smd2" else real + swaps:
                image = cv2.cvtColor(cv2.imread(files[frame]), cv2.COLOR_BGR2RGB)
                if kind == "smd2":
                    features[kind][frame] = sharpness.forward(
                        sharpness.crop(image, faces[frame])[None]
                    )[0]
                else:
                    features[kind][frame] = forward(
                        kind, [networks[kind][0](image, faces[frame])], False
                    )[0]
    return features


def competent(real: list[Frame], swaps: list[Frame]) -> dict[str, dict[Frame, np.ndarray]]:
    """Decode once, and run every network on batches in channels-last layout."""
    features, crops = defaultdict(dict), defaultdict(dict)
    for frame, image in read_frames(real + swaps, convert_all=False):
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
                zip(batch, forward(kind, [crops[kind][f] for f in batch], True), strict=True)
            )
    return features


def fid_by_sqrtm(first: np.ndarray, second: np.ndarray) -> float:
    """pytorch-fid's arithmetic. Its own function needs a SciPy older than 1.18."""
    a, b = np.cov(first, rowvar=False), np.cov(second, rowvar=False)
    shift = np.square(first.mean(0) - second.mean(0)).sum()
    return float(shift + np.trace(a + b - 2 * scipy.linalg.sqrtm(a @ b).real))


def fid_by_eigenvalues(first: np.ndarray, second: np.ndarray) -> float:
    """torch-fidelity's arithmetic."""
    a, b = (torch.from_numpy(np.cov(rows, rowvar=False)) for rows in (first, second))
    shift = np.square(first.mean(0) - second.mean(0)).sum()
    return float(shift + (a + b).trace() - 2 * torch.linalg.eigvals(a @ b).sqrt().real.sum())


def score(script: str, pairs: list[dict[str, Any]], folder: Path) -> dict[str, float]:
    real, swaps = frames_of(pairs, folder)
    features = {"usual": usual, "competent": competent}[script](real, swaps)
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
    fid = fid_by_sqrtm if script == "usual" else fid_by_eigenvalues
    return {
        "id": 100
        * np.mean(
            [owners[real[n]] == p["source_identity"] for n, p in zip(nearest, pairs, strict=True)]
        ),
        "pose": error("hopenet", slice(None)),
        "expression": error("deep3d", slice(80, 144)),
        "smd2": rows("smd2", swaps).mean(),
        "fid": fid(rows("inception", swaps), rows("inception", targets)),
    }


if __name__ == "__main__":
    script, table, *folders = sys.argv[1:]
    listed = json.loads(Path(table).read_text())
    print(
        json.dumps({Path(folder).name: score(script, listed, Path(folder)) for folder in folders})
    )
