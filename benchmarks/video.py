"""`ffpp-video` beside a plain per-frame script: python benchmarks/video.py SCRATCH FACEMESH_FILE"""

import argparse
import json
import os
from pathlib import Path

import workload
from timing import command, median, python, without_features

import hifibench

SCRIPT = Path(__file__).with_name("per_frame.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("facemesh", type=Path, help="face_landmarker.task")
    parser.add_argument("--couples", type=int, default=1, help="of videos; each gives two clips")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--device", default="cpu", help="hifibench's; the script runs on the CPU")
    options = parser.parse_args()
    scratch = options.scratch.absolute()
    os.environ["HIFIBENCH_CACHE"] = str(scratch / "cache")
    workload.add_seeded_weights(scratch, "i3d")
    command("weights", "add", "facemesh", options.facemesh)
    workload.videos(root := scratch / f"videos-{options.couples}", options.couples)
    videos = sorted(root.glob("original_sequences/youtube/c23/videos/*.mp4"))
    clips = [
        {
            "target": str(target),
            "source": str(videos[n ^ 1]),
            "result": f"{target.stem}_{videos[n ^ 1].stem}.mp4",
            "frames": 100,
        }
        for n, target in enumerate(videos)
    ]
    (table := root / "clips.json").write_text(json.dumps(clips))
    folders = [root / name for name in workload.METHODS]
    run = "run", "ffpp-video", "--data", root, "--device", options.device, "--out", root / "run"
    rows = [f"--method={folder.name}={folder}" for folder in folders]
    command(*run, rows[0], "--set", "dataset.frames=32")  # exports the graphs
    ours, theirs = [], []
    for _ in range(options.runs):
        ours.append(without_features(*run, *rows))
        theirs.append(python(SCRIPT, table, *folders))
        print(f"hifibench {ours[-1]}; the script {theirs[-1]}", flush=True)
    print(f"medians: {median(theirs).seconds / median(ours).seconds:.2f}×")
    workload.check_agreement(hifibench.load(root / "run"), json.loads(theirs[0].output), 1e-2)


if __name__ == "__main__":
    main()
