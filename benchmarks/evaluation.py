"""Four methods from videos, beside a competent script: python benchmarks/evaluation.py SCRATCH"""

import argparse
import json
import os
from pathlib import Path

import workload
from timing import command, median, python, without_features

import hifibench
from hifibench.cache.store import Cache
from hifibench.protocol.loading import load_protocol

SCRIPT = Path(__file__).with_name("competent.py")


def write_pairs(protocol: Path) -> Path:
    rows = [
        {
            "result": f"{pair.video}.mp4",
            "source_identity": pair.source_identity,
            "target_identity": pair.target_identity,
            "source": (str(pair.frames[-1].file), pair.frames[-1].index),
            "target": (str(pair.target.file), pair.target.index),
        }
        for pair in load_protocol(protocol).dataset.pair_table(Cache()).pairs
    ]
    (path := protocol.with_name("pairs.json")).write_text(json.dumps(rows))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--couples", type=int, default=4, help="of videos; each gives 20 pairs")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--device", default="cpu", help="hifibench's; the script runs on the CPU")
    options = parser.parse_args()
    scratch = options.scratch.absolute()
    os.environ["HIFIBENCH_CACHE"] = str(scratch / "cache")
    workload.add_seeded_weights(scratch)
    protocol = workload.videos(root := scratch / f"videos-{options.couples}", options.couples)
    folders, pairs = [root / name for name in workload.METHODS], write_pairs(protocol)
    run = "run", protocol, "--device", options.device, "--out", root / "run"
    rows = [f"--method={folder.name}={folder}" for folder in folders]
    command(*run, rows[0], "--limit", 60)  # exports the graphs
    ours, theirs = [], []
    for _ in range(options.runs):
        ours.append(without_features(*run, *rows))
        theirs.append(python(SCRIPT, pairs, *folders))
        print(f"hifibench {ours[-1]}; the script {theirs[-1]}", flush=True)
    print(f"medians: {median(theirs).seconds / median(ours).seconds:.2f}×")
    workload.check_agreement(hifibench.load(root / "run"), json.loads(theirs[0].output), 1e-3)


if __name__ == "__main__":
    main()
