"""Small ONNX files made from torch modules."""

import warnings

import torch


def export(module, path, shape, free=(0,)):
    """Save a module for input of this shape, in which the `free` axes may vary."""
    with warnings.catch_warnings(action="ignore"):  # this exporter is the quick one
        torch.onnx.export(
            module.eval(),
            (torch.zeros(shape),),
            path,
            input_names=["images"],
            dynamic_axes={"images": {axis: f"axis{axis}" for axis in free}},
            dynamo=False,
        )
    return path


def linear(shape, width):
    """A seeded network whose every output depends on every pixel, channel and place."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        layer = torch.nn.Linear(torch.Size(shape).numel(), width)
    return torch.nn.Sequential(torch.nn.Flatten(), layer).requires_grad_(False)
