"""Crop pairs beside CASIA's evaluator: python benchmarks/casia.py SCRATCH CHECKOUT

CHECKOUT is a clone of CASIA-NLPRAI/face-swapping-survey. Its evaluator is given its landmarks and
gallery, and its imports are not timed. hifibench is timed as a whole command.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import torch
from timing import command, median, python, without_features


def lay_out(root: Path, home: Path) -> None:
    """The same images and seeded weights, under the names that the evaluator expects."""
    from parity import seeded

    from hifibench.core.devices import cores, threads_each
    from hifibench.core.workers import Workers
    from hifibench.faces.finder import Finder, with_largest_face
    from hifibench.media.images import read_image

    find = Finder.named("mtcnn").on_device("cpu")
    weights = {
        "cosface": "face_recognition/CosFace_ACC99.28.pth",
        "hopenet": "pose_estimation/hopenet_robust_alpha1.pkl",
        "inception": "hub/checkpoints/pt_inception-2015-12-05-6726825d.pth",
    }
    for kind, name in weights.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        torch.save(seeded.state_dict(kind), home / name)
    for folder in ("faces", "faces_landmarks", "swaps", "id_prepare"):
        (home / folder).mkdir(exist_ok=True)

    def add_real(file: Path) -> None:
        shutil.copy(file, home / f"faces/{file.stem}-0_0.png")
        points = with_largest_face(read_image(file), find, "cpu").face.points
        np.savetxt(home / f"faces_landmarks/{file.stem}-0_0.txt", points)

    with threads_each(1), Workers(cores()) as workers:
        list(workers.map(add_real, (root / "real").iterdir()))
    for file in (root / "swaps").iterdir():
        target, source = file.stem.split("_")
        shutil.copy(file, home / f"swaps/{source}-0_0-{target}-0_0.png")


def evaluate(checkout: Path, home: Path) -> None:
    """In a process of its own. Prints the seconds and the ID similarity."""
    import scipy.linalg

    os.chdir(home)
    os.environ.update(EVAL_ORI_DATA_ROOT=f"{home}/", TORCH_HOME=str(home), TQDM_DISABLE="1")
    sys.path.insert(0, str(checkout / "eval_faceswap"))
    if not torch.cuda.is_available():  # its pose code asks for a GPU by name
        torch.Tensor.cuda = lambda tensor: tensor
    sqrtm = scipy.linalg.sqrtm  # SciPy 1.18 has no `disp`
    scipy.linalg.sqrtm = lambda matrix, disp=True: sqrtm(matrix) if disp else (sqrtm(matrix), 0)
    import cv2
    from eval_FID import calculate_FID
    from eval_id_retrieval import IDRetrieval
    from eval_id_similarity import IDSimilarity
    from eval_pose_err import PoseErrors

    if not (gallery := Path("id_prepare/features_dict.npy")).exists():
        np.save(gallery, {})
        embed = IDSimilarity().fr.get_feature_norm
        rows = {
            file.stem[:-4]: embed(cv2.imread(file), np.loadtxt(f"faces_landmarks/{file.stem}.txt"))
            for file in Path("faces").iterdir()
        }
        np.save(gallery, rows)
    start, swaps = time.perf_counter(), f"{home}/swaps/"
    IDRetrieval().calculate_id_retrieval(swaps)
    similarity = IDSimilarity().calculate_id_similarity(swaps, f"{home}/similarities.txt")
    PoseErrors().calculate_pose_errors(swaps)
    calculate_FID(swaps)
    print(json.dumps([time.perf_counter() - start, float(similarity)]))


def shuffled(protocol: Path) -> list[str]:
    """The options that give the same pairs as a table, in another order."""
    rows = [
        "{0}_{1},real/{1}.png,real/{0}.png,{1},{0}\n".format(*file.stem.split("_"))
        for file in sorted((protocol.parent / "swaps").iterdir())
    ]
    random.Random(0).shuffle(rows)
    table = protocol.with_name("shuffled.csv")
    table.write_text("pair_id,source,target,source_identity,target_identity\n" + "".join(rows))
    return ["--set", f"dataset={{kind: pairs, table: {table}}}"]


def main() -> None:
    import workload

    import hifibench

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--pairs", type=int, default=200)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    scratch = options.scratch.absolute()
    os.environ["HIFIBENCH_CACHE"] = str(scratch / "cache")
    workload.add_seeded_weights(scratch)
    protocol = workload.crops(root := scratch / f"crops-{options.pairs}", options.pairs)
    shutil.rmtree(root / "casia", ignore_errors=True)
    lay_out(root, root / "casia")
    run = "run", protocol, "--method", f"swaps={root / 'swaps'}", "--out", root / "run"
    command(*run, "--limit", 60)  # exports the graphs
    orders, theirs = {"in a chain": [], "shuffled": shuffled(protocol)}, []
    ours = {order: [] for order in orders}
    for _ in range(options.runs):
        for order, changes in orders.items():
            ours[order].append(without_features(*run, *changes))
        peer = python(__file__, "evaluate", options.checkout.absolute(), root / "casia")
        seconds, similarity = json.loads(peer.output.splitlines()[-1])
        theirs.append(seconds)
        print(f"CASIA {seconds:.1f} s;", *(f"{o} {r[-1]};" for o, r in ours.items()), flush=True)
    for order, runs in ours.items():
        print(f"medians, {order}: {statistics.median(theirs) / median(runs).seconds:.2f}×")
    own = hifibench.load(root / "run").value("swaps", "similarity")
    print(f"ID similarity: {own:.5f}, and CASIA's {similarity:.5f}")


if __name__ == "__main__":
    evaluate(*map(Path, sys.argv[2:])) if sys.argv[1:2] == ["evaluate"] else main()
