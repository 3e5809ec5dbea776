"""hifibench beside a usual and a competent script: python benchmarks/evaluation.py SCRATCH"""

import argparse
import io
import json
import os
import shutil
import timeit
from pathlib import Path

import numpy as np
import torch
import workload
from timing import command, python
from torch.utils.flop_counter import FlopCounterMode

import hifibench
from hifibench.cache.store import Cache
from hifibench.protocol.loading import load_protocol
from hifibench.weights.sessions import Session

PEERS = Path(__file__).with_name("peers.py")


def write_pairs(protocol: Path) -> Path:
    rows = [
        {
            "result": f"{pair.video}.mp4" if pair.video else f"{pair.pair_id}.png",
            "source_identity": pair.source_identity,
            "target_identity": pair.target_identity,
            "source": (str(pair.frames[-1].file), pair.frames[-1].index),
            "target": (str(pair.target.file), pair.target.index),
        }
        for pair in load_protocol(protocol).dataset.pair_table(Cache()).pairs
    ]
    (path := protocol.with_name("pairs.json")).write_text(json.dumps(rows))
    return path


def side_by_side(protocol: Path, cache: Path) -> tuple[float, int]:
    """Print one workload's figures. Return the cold run's seconds and how many faces it saw."""
    root, pairs = protocol.parent, write_pairs(protocol)

    def run(count: int):
        rows = (f"--method={name}={root / name}" for name in workload.METHODS[:count])
        return command("run", protocol, *rows, "--device", "cpu", "--out", root / "run")

    shutil.rmtree(cache, ignore_errors=True)
    cold = run(4)
    results = hifibench.load(root / "run")
    rerun, one_more = run(4), run(5)
    # The usual script is started once for each method, so one start is timed.
    usual = python(PEERS, "usual", pairs, root / workload.METHODS[0])
    competent = python(PEERS, "competent", pairs, *(root / name for name in workload.METHODS[:4]))
    print(f"\n{root.name}: {len(results.pairs)} pairs")
    print(f"A, one method: {usual}\nB, four methods: {competent}")
    print(
        f"C, four methods, cold: {cold}: {4 * usual.seconds / cold.seconds:.1f}× A, "
        f"{competent.seconds / cold.seconds:.1f}× B"
    )
    print(f"C, one more: {one_more}: {usual.seconds / one_more.seconds:.1f}× A")
    print(f"C, rerun: {rerun}: {4 * usual.seconds / rerun.seconds:.0f}× A")
    for name, peer in {"A": usual, "B": competent}.items():
        figures = [
            (value, results.value(method, metric))
            for method, row in json.loads(peer.output).items()
            for metric, value in row.items()
        ]
        worst = max(abs(theirs - ours) / max(abs(ours), 1e-9) for theirs, ours in figures)
        print(f"largest relative difference from {name}: {worst:.1e}", flush=True)
        assert worst < 1e-3, "the scripts must compute the same figures"
    return cold.seconds, results.record.computed["inception"]


def operations_per_face() -> int:
    import peers

    shapes = {
        "cosface": (112, 96),
        "hopenet": (224, 224),
        "deep3d": (224, 224),
        "inception": (256, 256),
    }
    with FlopCounterMode(display=False) as counter:
        for kind, shape in shapes.items():
            peers.networks[kind][1](torch.zeros(1, 3, *shape))
    return counter.get_total_flops()


def matrix_product_rate() -> float:
    """Operations a second in float32, on all cores, by the quickest of three libraries."""
    square = np.ones((3000, 3000), np.float32)
    tensor, graph = torch.from_numpy(square), io.BytesIO()
    layer = torch.nn.Linear(3000, 3000, bias=False)
    torch.onnx.export(layer, (tensor,), graph, dynamo=False)
    session = Session("product", "cpu", graph.getvalue())
    products = lambda: square @ square, lambda: tensor @ tensor, lambda: session.run(square)
    return 2 * 3000**3 / min(min(timeit.repeat(p, number=1, repeat=5)) for p in products)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument(
        "--couples", type=int, default=4, help="pairs of videos; each gives 20 pairs"
    )
    parser.add_argument("--crops", type=int, default=240)
    options = parser.parse_args()
    scratch = options.scratch.absolute()
    os.environ["HIFIBENCH_CACHE"] = str(cache := scratch / "cache")
    workload.add_seeded_weights(scratch)
    if options.couples:
        side_by_side(workload.videos(scratch / f"videos-{options.couples}", options.couples), cache)
    if options.crops:
        seconds, faces = side_by_side(
            workload.crops(scratch / f"crops-{options.crops}", options.crops), cache
        )
        work, rate = faces * operations_per_face(), matrix_product_rate()
        print(
            f"{work / 1e12:.1f} TFLOP at {rate / 1e9:.0f} GFLOP/s: "
            f"{work / rate / seconds:.0%} of the machine's limit"
        )


if __name__ == "__main__":
    main()
