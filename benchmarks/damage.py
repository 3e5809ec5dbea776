"""Each kind of damage against each temporal column: python benchmarks/damage.py SCRATCH CLIP...

Prints the table of docs/video.md. Damaged clips are stored without loss, and no face is swapped.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import av
import cv2
import numpy as np

import hifibench
from hifibench.core.arrays import Array
from hifibench.core.tables import write_table

RANKED = {
    "flicker": {"kind": "flicker"},
    "flow_error": {"kind": "flow_error"},
    "id_drift": {"kind": "id_drift", "network": "dlib"},
    "mouth_sync": {"kind": "mouth_sync"},
}
COMPANIONS = {
    "warping_ratio": {"kind": "warping_ratio"},
    "tl_id": {"kind": "tl_id", "network": "dlib"},
    "tg_id": {"kind": "tg_id", "network": "dlib"},
}


def strobe(clip: Array, levels: float) -> Array:
    steps = np.resize([levels, -levels], len(clip)).tolist()
    return np.stack([cv2.add(frame, (step,) * 3) for frame, step in zip(clip, steps, strict=True)])


def jitter(clip: Array, sigma: float) -> Array:
    shifts, size = np.random.default_rng(0).normal(0, sigma, (len(clip), 2)), clip.shape[2:0:-1]
    moves = [np.column_stack([np.eye(2), shift]) for shift in shifts]
    how = {"flags": cv2.INTER_CUBIC, "borderMode": cv2.BORDER_REPLICATE}
    return np.stack([cv2.warpAffine(f, m, size, **how) for f, m in zip(clip, moves, strict=True)])


def freeze(clip: Array, frames: int) -> Array:
    return clip[np.arange(len(clip)) // frames * frames]


def blur(clip: Array, sigma: float) -> Array:
    return np.stack([cv2.GaussianBlur(frame, (0, 0), sigma) for frame in clip])


def lag(clip: Array, frames: int) -> Array:
    return clip[(np.arange(len(clip)) - frames).clip(0)]


DAMAGE: dict[str, tuple[Callable[..., Array], tuple[float, ...]]] = {
    "Strobe, ±{} levels": (strobe, (3, 8, 22)),
    "Jitter, σ {} px": (jitter, (0.5, 1, 2)),
    "Held for {} frames": (freeze, (2, 8, 1000)),
    "Blur, σ {} px": (blur, (0.7, 1.5, 3)),
    "Lag, {} frames": (lag, (1, 2, 4)),
}


def write_lossless(path: Path, clip: Array) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264rgb", 25, {"qp": "0", "preset": "ultrafast"})
        stream.height, stream.width, stream.pix_fmt = *clip.shape[1:3], "rgb24"
        for frame in clip:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode(None))


def score(scratch: Path, targets: list[Path]) -> hifibench.Results:
    methods: dict[str, Path] = {}
    for target in targets:
        with av.open(str(target)) as video:
            clip = np.stack([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)])
        for label, (damage, strengths) in DAMAGE.items():
            for strength in strengths:
                folder = methods[label.format(strength)] = scratch / f"{damage.__name__}-{strength}"
                if not (file := folder / f"{target.stem}.mkv").exists():
                    write_lossless(file, damage(clip, strength))
    write_table(scratch / "clips.csv", ["pair_id", "target"], [(t.stem, t) for t in targets])
    protocol = {
        "dataset": {"kind": "pairs", "table": scratch / "clips.csv"},
        "methods": {"The target": {"kind": "copy-target"}},
        "metrics": RANKED | COMPANIONS,
    }
    return hifibench.run(protocol, methods=methods, out=scratch / "run")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("clips", type=Path, nargs="+")
    options = parser.parse_args()
    results = score(options.scratch.absolute(), [clip.absolute() for clip in options.clips])
    columns = results.record.columns
    print("| |", " | ".join(f"`{name}`" for name in columns), "|\n|---|" + "--:|" * len(columns))
    for method in results.record.methods:
        cells = (f"{results.value(method, name):.{c.decimals}f}" for name, c in columns.items())
        print("|", method, "|", " | ".join(cells), "|")
    signs = [-1 if columns[name].higher_is_better else 1 for name in RANKED]
    for label, (_, strengths) in DAMAGE.items():
        rows = ["The target", *map(label.format, strengths)]
        harm = np.array([[results.value(row, name) for name in RANKED] for row in rows]) * signs
        assert (harm >= harm[0]).all(), f"{label}: improves a ranked column"
        assert (np.diff(harm, axis=0) > 0).all(axis=0).any(), f"{label}: no column keeps step"


if __name__ == "__main__":
    main()
