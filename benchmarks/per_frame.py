"""The plain script that `ffpp-video` is timed against: python per_frame.py CLIPS DIR...

It uses hifibench's face finder, crops and networks, so both give the same numbers. It scores one
method at a time, and reads a target and its swap side by side, frame by frame.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from hifibench.faces.face import largest
from hifibench.faces.finder import Finder
from hifibench.metrics.frechet import frechet_distance
from hifibench.networks.network import Network
from hifibench.weights.store import locate

finder = Finder.named("mtcnn")
find = finder.load(locate(finder), "cpu")
networks = {
    k: Network.named(k) for k in ("cosface", "hopenet", "deep3d", "facemesh", "flow", "i3d")
}
flow, i3d = (networks[k].load_reference(locate(networks[k]), "cpu") for k in ("flow", "i3d"))
models = {k: n.load(locate(n), "cpu") for k, n in networks.items() if k not in ("flow", "i3d")}


def frames(path: str | Path) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(str(path))
    while (image := capture.read()[1]) is not None:
        yield cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def features(image: np.ndarray) -> dict[str, np.ndarray]:
    face = largest(find(image))
    rows = {kind: model.forward(model.crop(image, face)[None])[0] for kind, model in models.items()}
    return {
        "box": face.box,
        "identity": rows["cosface"] / np.linalg.norm(rows["cosface"]),
        "pose": rows["hopenet"],
        "expression": rows["deep3d"][80:144],
    }


def score(clips: list[dict], folder: Path) -> dict[str, float]:
    figures, videos = defaultdict(list), []
    for clip in clips:
        source, history = features(next(frames(clip["source"]))), []
        both = zip(frames(folder / clip["result"]), frames(clip["target"]), strict=False)
        for number, images in enumerate(islice(both, clip["frames"])):
            swap, target = map(features, images)
            history = [*history[-15:], (*images, swap, target)]
            swaps, targets, own, usual = zip(*history, strict=True)
            figures["id_similarity"].append(swap["identity"] @ source["identity"])
            for name in ("pose", "expression"):
                figures[name].append(np.linalg.norm(swap[name] - target[name]))
            if number:
                flicker, flow_error, _ = flow(targets[-2:], usual[-2]["box"]).measure(swaps[-2:])
                steps = [
                    np.linalg.norm(r[-1]["identity"] - r[-2]["identity"]) for r in (own, usual)
                ]
                figures["flicker"].append(flicker)
                figures["flow_error"].append(flow_error)
                figures["id_drift"].append(abs(steps[0] - steps[1]))
            if number % 16 == 15:
                reference = i3d(targets, usual[0]["box"])
                videos.append((reference.measure(swaps), reference.row))
    means = {name: float(np.mean(values)) for name, values in figures.items()}
    return means | {"fvd": frechet_distance(*np.array(videos).swapaxes(0, 1))}


if __name__ == "__main__":
    table, *folders = sys.argv[1:]
    listed = json.loads(Path(table).read_text())
    print(json.dumps({Path(folder).name: score(listed, Path(folder)) for folder in folders}))
