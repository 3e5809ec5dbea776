"""Scoring videos as DeepfakeBench does: python preprocessed.py VIDEOS CROPS

Like its preprocess.py, this takes a video on each core, reads every frame with OpenCV, finds the
largest face in 32 of them and writes its crop as a PNG. Like its test.py, it then scores the files
in torch, 32 at a time. The finder, crop and network are hifibench's, so the scores are the same.
Upstream also searches each crop again for its landmarks and starts a second program; this does
neither.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import torch

from hifibench.core.devices import cores
from hifibench.faces.face import largest
from hifibench.faces.finder import Finder
from hifibench.networks.network import Network
from hifibench.weights.store import locate

FRAMES = BATCH = 32

videos, crops = map(Path, sys.argv[1:])
finder, network = Finder.named("mtcnn"), Network.named("dfb-xception")
find, (crop, module) = finder.load(locate(finder), "cpu"), network.build(locate(network))


def preprocess(video: Path) -> None:
    capture, folder = cv2.VideoCapture(str(video)), crops / video.relative_to(videos)
    length = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
    chosen = np.linspace(0, length - 1, FRAMES, dtype=int)
    folder.mkdir(parents=True)
    for number in range(length):
        _, frame = capture.read()
        if number in chosen and (face := largest(find(rgb := frame[..., ::-1].copy()))):
            cv2.imwrite(str(folder / f"{number:04d}.png"), crop(rgb, face)[..., ::-1])


def test(files: list[Path]) -> list[float]:
    pixels = np.stack([cv2.imread(str(file))[..., ::-1] for file in files])
    with torch.inference_mode():
        rows = module.eval()(torch.from_numpy(pixels).permute(0, 3, 1, 2).contiguous() / 255)
    return rows[:, network.outputs["log_odds"]][:, 0].tolist()


torch.set_num_threads(1)
with ThreadPoolExecutor(cores()) as pool:
    list(pool.map(preprocess, sorted(videos.rglob("*.mp4"))))
torch.set_num_threads(cores())
files = sorted(crops.rglob("*.png"))
scores = [score for n in range(0, len(files), BATCH) for score in test(files[n : n + BATCH])]
names = [f"{file.parent.relative_to(crops).as_posix()}_{file.stem}" for file in files]
print(json.dumps(dict(zip(names, scores, strict=True))))
