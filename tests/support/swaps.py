"""Real runs on the ORL faces, of outputs that a test can spoil."""

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFilter

import hifibench

AWKWARD = "a_b & 50% <i>x</i> | =1+1"
PROTOCOL = {
    "name": "orl",
    "dataset": {"kind": "orl", "images": 1, "count": 16},
    "methods": {"floor": {"kind": "copy-target"}},
    "metrics": {
        "id": {"kind": "id_retrieval", "network": "dlib"},
        "id_similarity": {"kind": "id_similarity", "network": "dlib"},
        "pose": {"kind": "pose_error", "network": "landmarks"},
        "smd2": {"kind": "smd2"},
    },
}


def write_swaps(folder, pairs, role="swap", blur=0, without=0, suffix=".png", noise=0):
    """Each pair's swap, or its source or target as one, for all but the first few pairs."""
    folder.mkdir(parents=True)
    random = np.random.default_rng(0)
    for pair in pairs.to_dict("records")[without:]:
        image = (
            _pasted(pair["source"], pair["target"]) if role == "swap" else Image.open(pair[role])
        )
        pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(blur)))
        noisy = (pixels + random.normal(0, noise, pixels.shape)).round().clip(0, 255)
        Image.fromarray(noisy.astype(np.uint8)).save(folder / f"{pair['pair_id']}{suffix}")
    return folder


def _pasted(source, target):
    """The source's face in the target's frame. ORL's faces are aligned well enough for that."""
    mask = Image.new("L", (92, 112))
    ImageDraw.Draw(mask).ellipse((14, 30, 78, 104), fill=255)
    soft = mask.filter(ImageFilter.GaussianBlur(3))
    return Image.composite(Image.open(source), Image.open(target), soft)


def score(out, methods, **options):
    return hifibench.run(PROTOCOL, methods=methods, out=out, **options)


def score_detector(folder, pairs, separation):
    """A run whose subject is a detector that gives swaps so much more than real frames."""
    random = np.random.default_rng(0)
    tables = [
        pairs[["pair_id"]].assign(method=method, score=random.normal(mean, 1, len(pairs)))
        for method, mean in {"real": 0, "floor": separation}.items()
    ]
    folder.mkdir()
    pd.concat(tables).to_csv(folder / "scores.csv", index=False)
    protocol = PROTOCOL | {
        "networks": {"mine": {"kind": "scores", "files": folder / "scores.csv"}},
        "metrics": {"auc": {"kind": "auc", "network": "mine"}},
        "subject": "mine",
    }
    return hifibench.run(protocol, out=folder / "run")
