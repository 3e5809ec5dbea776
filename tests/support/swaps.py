"""Real runs on the ORL faces, of outputs that a test can spoil."""

import numpy as np
import pandas as pd
from PIL import Image, ImageFilter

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


def write_swaps(folder, pairs, role="source", blur=0, without=0, suffix=".png"):
    """Each pair's source or target as its swap, for all but the first few pairs."""
    folder.mkdir(parents=True)
    for pair_id, file in list(zip(pairs["pair_id"], pairs[role], strict=True))[without:]:
        Image.open(file).filter(ImageFilter.GaussianBlur(blur)).save(folder / f"{pair_id}{suffix}")
    return folder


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
