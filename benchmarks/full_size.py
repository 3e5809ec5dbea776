"""The sizes of a paper, for a GPU: python benchmarks/full_size.py SCRATCH crops|videos|clips"""

import argparse
import json
import os
from pathlib import Path

import workload
from timing import command, median, without_features


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("case", choices=["crops", "videos", "clips"])
    parser.add_argument("--pairs", type=int, default=10_000, help="of frames")
    parser.add_argument("--facemesh", type=Path, help="face_landmarker.task, for clips")
    parser.add_argument("--runs", type=int, default=3)
    options, more = parser.parse_known_args()  # the rest goes to `hifibench run`
    scratch, pairs = options.scratch.absolute(), options.pairs
    os.environ["HIFIBENCH_CACHE"] = str(scratch / "cache")
    workload.add_seeded_weights(scratch, *["i3d"] * (options.case == "clips"))
    root = scratch / f"{options.case}-{pairs}"
    if options.case == "crops":
        run = [workload.crops(root, pairs), "--set", f"metrics={json.dumps(workload.METRICS)}"]
    elif options.case == "videos":
        run = [workload.videos(root, pairs // 20, ["swaps"])]
    else:
        workload.videos(root, pairs // 200, ["swaps"])
        command("weights", "add", "facemesh", options.facemesh)
        run = ["ffpp-video", "--data", root]
    run += ["--method", f"swaps={root / 'swaps'}", "--out", root / "run", *more]
    runs = [without_features("run", *run) for _ in range(options.runs)]
    if runs:
        print(runs[0].output, *runs, f"median: {median(runs)}", sep="\n")


if __name__ == "__main__":
    main()
