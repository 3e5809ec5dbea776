"""A labelled set of videos, beside DeepfakeBench's way: python benchmarks/detection.py SCRATCH"""

import argparse
import json
import os
import shutil
from pathlib import Path

import pandas as pd
import workload
import yaml
from timing import command, median, python, without_features

import hifibench

SCRIPT = Path(__file__).with_name("preprocessed.py")


def write_set(root: Path, videos: int, length: int) -> Path:
    """Returns its protocol. The labels are arbitrary, and the weights seeded."""
    for n in range(videos):
        path = root / "videos" / ("real", "fake")[n % 2] / f"{n:03d}.mp4"
        workload.write_video(path, workload.FACES[n % 40][n // 40], length + n)
    dataset = {"kind": "labelled", "root": "videos", "preset": "deepfakebench"}
    metrics = {
        level: {"kind": "auc", "network": "dfb-xception", "level": level}
        for level in ("frame", "video")
    }
    (path := root / "set.yaml").write_text(yaml.safe_dump({"dataset": dataset, "metrics": metrics}))
    return path


def check_scores(run: Path, theirs: dict[str, float]) -> None:
    ours = hifibench.load(run).samples.set_index("pair_id")["frame"].dropna()
    assert set(ours.index) == set(theirs), "the script must score the same frames"
    worst = (ours - pd.Series(theirs)).abs().max()
    print(f"{len(ours)} log-odds with a deviation of {ours.std():.1e} differ by up to {worst:.1e}")
    assert worst < ours.std() / 100, "the script must compute the same scores"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--videos", type=int, default=12)
    parser.add_argument("--length", type=int, default=400, help="frames of each")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--device", default="cpu", help="hifibench's; the script runs on the CPU")
    options = parser.parse_args()
    scratch = options.scratch.absolute()
    os.environ["HIFIBENCH_CACHE"] = str(scratch / "cache")
    workload.add_seeded_weights(scratch, "dfb-xception")
    root = scratch / f"labelled-{options.videos}-{options.length}"
    protocol = write_set(root, options.videos, options.length)
    run = "run", protocol, "--device", options.device, "--out", root / "run"
    command(*run, "--limit", 60)  # exports the graph
    ours, theirs = [], []
    for _ in range(options.runs):
        ours.append(without_features(*run))
        shutil.rmtree(root / "crops", ignore_errors=True)
        theirs.append(python(SCRIPT, root / "videos", root / "crops"))
        print(f"hifibench {ours[-1]}; the script {theirs[-1]}", flush=True)
    print(f"medians: {median(theirs).seconds / median(ours).seconds:.2f}×")
    check_scores(root / "run", json.loads(theirs[0].output))


if __name__ == "__main__":
    main()
