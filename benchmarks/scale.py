"""Time and memory as pairs and methods grow: python benchmarks/scale.py SCRATCH PAIRS METHODS

The images are tiny and distinct, their landmarks come from a file and the recogniser is one
linear layer, so that the engine's own cost is what is measured.
"""

import os
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import onnx
import yaml
from onnx import helper, numpy_helper
from timing import command

import hifibench
from hifibench.core.tables import write_table
from hifibench.faces.align import ARCFACE_112

SIDE = 16


def write_recogniser(path: Path) -> None:
    matrix = np.random.default_rng(0).standard_normal((3 * SIDE**2, 128), np.float32)
    graph = helper.make_graph(
        [
            helper.make_node("Flatten", ["x"], ["flat"]),
            helper.make_node("MatMul", ["flat", "w"], ["y"]),
        ],
        "linear",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["n", 3, SIDE, SIDE])],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, ["n", 128])],
        [numpy_helper.from_array(matrix, "w")],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path
    )


def write_inputs(root: Path, pairs: int, methods: list[str]) -> None:
    random = np.random.default_rng(0)
    names = [f"{n:06d}" for n in range(pairs)]
    for folder in ("real", *methods):
        (root / folder).mkdir(parents=True, exist_ok=True)
        for name in names:
            cv2.imwrite(
                str(root / folder / f"{name}.png"),
                random.integers(0, 256, (SIDE, SIDE, 3), np.uint8),
            )
    rows = [
        (name, n // 20, f"real/{names[n ^ 1]}.png", f"real/{name}.png")
        for n, name in enumerate(names)
    ]
    write_table(root / "pairs.csv", ["pair_id", "group", "source", "target"], rows)
    header = ["image", *(f"{axis}{n}" for n in range(1, 6) for axis in "xy")]
    points = np.ravel(ARCFACE_112) * SIDE / 112
    write_table(root / "points.csv", header, ([f"{name}.png", *points] for name in names))
    write_recogniser(root / "linear.onnx")
    protocol = {
        "dataset": {"kind": "pairs", "table": "pairs.csv", "landmarks": "points.csv"},
        "methods": {name: {"kind": "files", "path": name} for name in methods},
        "networks": {
            "linear": {
                "kind": "onnx-recogniser",
                "files": "linear.onnx",
                "crop": "arcface",
                "size": SIDE,
                "normalisation": "signed",
            },
            "smd2": {"size": SIDE},
        },
        "metrics": {
            "id": {"kind": "id_retrieval", "network": "linear"},
            "similarity": {"kind": "id_similarity", "network": "linear"},
            "pose": {"kind": "pose_error", "network": "landmarks"},
            "smd2": {"kind": "smd2"},
        },
        "thumbnails": False,
    }
    (root / "protocol.yaml").write_text(yaml.safe_dump(protocol))


if __name__ == "__main__":
    pair_count, method_count = map(int, sys.argv[2:])
    home = Path(sys.argv[1]).absolute() / f"scale-{pair_count}-{method_count}"
    if not (home / "protocol.yaml").exists():
        write_inputs(home, pair_count, [f"method{n}" for n in range(method_count)])
    os.environ["HIFIBENCH_CACHE"] = str(home / "cache")
    shutil.rmtree(home / "cache", ignore_errors=True)
    for label in ("cold", "rerun"):
        timed = command("run", home / "protocol.yaml", "--out", home / "run")
        print(f"{label}: {timed}", hifibench.load(home / "run").record.timings)
