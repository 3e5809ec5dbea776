"""Seeded graphs with the real swappers' interfaces, and a scene without a face to run them on.

A swapper transposes its target and rotates its channels, so that pasting back cannot undo a wrong
crop or order, and adds a tint that every value of its source moves.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

PICTURES = {"blendswap_256": 112, "uniface_256": 256}  # the side of those sources
MODELS = (
    *("inswapper_128", "inswapper_128_fp16", "simswap_256", "simswap_unofficial_512"),
    *("ghost_1_256", "ghost_2_256", "ghost_3_256", "hififace_unofficial_256"),
    *("hyperswap_1a_256", "hyperswap_1b_256", "hyperswap_1c_256", *PICTURES),
)
# Both faces are tilted, and both crops reach past their frames.
SOURCE_POINTS = np.array([(22, 40), (68, 33), (49, 62), (31, 90), (72, 85)], np.float32)
TARGET_POINTS = np.array([(41, 66), (98, 75), (63, 101), (40, 128), (84, 137)], np.float32)


def noise(seed, *shape):
    return np.random.RandomState(seed).normal(size=shape).astype(np.float32)


def scene(seed):
    y, x = np.mgrid[:180, :200]
    waves = [np.sin(x * a / 12 + y * b / 12 + c) for a, b, c in noise(seed, 3, 3)]
    return (128 + 110 * np.dstack(waves)).astype(np.uint8)


def sampled(frame):
    return frame[3::19, 2::17].ravel().tolist()


def write_graph(path, inputs, steps, constants, outputs=("output",), **saving):
    """Each step is an operator, its inputs, its output and any attributes."""

    def value(name, shape=None):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    graph = helper.make_graph(
        [helper.make_node(op, ins.split(), [out], **dict(*more)) for op, ins, out, *more in steps],
        "stand-in",
        [value(*item) for item in inputs.items()],
        [value(name) for name in outputs],
        [numpy_helper.from_array(np.asarray(array), name) for name, array in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, path, **saving)
    return path


def _pooled(name, side):
    cells = {"kernel_shape": [side // 4] * 2, "strides": [side // 4] * 2}
    return [("AveragePool", name, "cells", cells), ("Flatten", "cells", "flat")]


def recogniser(path, seed=1):
    steps = [*_pooled("input", 112), ("MatMul", "flat weights", "output")]
    constants = {"weights": noise(seed, 48, 512) / 20}
    return write_graph(path, {"input": ["n", 3, 112, 112]}, steps, constants)


def converter(path, seed):
    """Its bias tells a unit vector from the raw one."""
    constants = {"weights": noise(seed, 512, 512) / 25, "bias": noise(seed + 1, 512) / 10}
    steps = [("Gemm", "input weights bias", "output")]
    return write_graph(path, {"input": [1, 512]}, steps, constants)


def swapper(path, side, picture=None, level=0.5, **saving):
    steps = [
        *(_pooled("source", picture) if picture else [("Identity", "source", "flat")]),
        ("MatMul", "flat weights", "mixed"),
        ("Sin", "mixed", "wave"),
        ("Reshape", "wave shape", "tint"),
        ("Transpose", "target", "turned", {"perm": [0, 1, 3, 2]}),
        ("Gather", "turned order", "rotated", {"axis": 1}),
        ("Add", "rotated tint", "tinted"),
        ("Mul", "tinted gain", "scaled"),
        ("Add", "scaled level", "output"),
    ]
    constants = {
        "weights": noise(2, 48 if picture else 512, 3),
        "shape": [1, 3, 1, 1],
        "order": [1, 2, 0],
        "gain": np.float32(0.24),
        "level": np.float32(level),
        "emap": noise(3, 512, 512) / 12,  # last, and unused by the graph, as inswapper's is
    }
    source = [1, 3, picture, picture] if picture else [1, 512]
    inputs = {"target": [1, 3, side, side], "source": source}
    return write_graph(path, inputs, steps, constants, **saving)


def write_models(folder):
    """As FaceFusion's folder of models has them."""
    recogniser(folder / "arcface_w600k_r50.onnx")
    for seed, name in enumerate(("simswap", "ghost", "hififace")):
        converter(folder / f"crossface_{name}.onnx", 10 * seed + 10)
    for name in MODELS:
        side = next(side for side in (128, 256, 512) if str(side) in name)
        swapper(folder / f"{name}.onnx", side, PICTURES.get(name))
    return folder
