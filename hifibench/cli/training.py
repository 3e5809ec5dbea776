"""`train`, and what can be done with a generator's checkpoint: `swap`, `cost` and `convert`."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import InputError
from .options import Device

if TYPE_CHECKING:
    from ..methods.checkpoint import Checkpoint

_Checkpoint = Annotated[Path, typer.Argument(metavar="CHECKPOINT", help="A generator's file.")]
_Changes = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")
]


def train(
    recipe: Annotated[
        str, typer.Argument(metavar="RECIPE", help="A YAML file or a built-in name.")
    ],
    data: Annotated[Path, typer.Option(metavar="DIR", help="The training data's root.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write, or what to resume.")],
    changes: _Changes = None,
    device: Device = "auto",
) -> None:
    """Train a generator or a detector. The same command again resumes."""
    if absent := [name for name in ("accelerate", "tensorboard") if not find_spec(name)]:
        raise InputError(f"training needs {' and '.join(absent)}: pip install 'hifibench[train]'")
    from ..core.documents import parse_assignment
    from ..training.resuming import recipe_for

    loaded = recipe_for(out.expanduser(), recipe, [*map(parse_assignment, changes or [])])
    from ..training import loop

    loop.train(loaded, data.expanduser().absolute(), out.expanduser(), device)


def swap(
    checkpoint: _Checkpoint,
    source: Annotated[Path, typer.Option(metavar="IMAGE", help="Gives the identity.")],
    target: Annotated[Path, typer.Option(metavar="IMAGE", help="Gives everything else.")],
    out: Annotated[Path, typer.Option(metavar="IMAGE", help="A .png, .jpg or .webp file.")],
    changes: _Changes = None,
    device: Device = "auto",
) -> None:
    """Swap the largest face of one image onto that of another, and mark the result as synthetic."""
    from ..core.devices import resolve_device
    from ..core.precision import full_precision
    from ..faces.finder import Finder, with_largest_face
    from ..media.failures import FrameError
    from ..media.images import read_image, write_image
    from ..methods.method import SwapInput

    method = _method(checkpoint, changes)
    if out.resolve() in (source.resolve(), target.resolve()):
        raise InputError(f"--out {out} would overwrite an input")
    images = [(path, read_image(path)) for path in (source, target)]
    device, faces = resolve_device(device), []
    with full_precision():
        find = Finder.named("mtcnn").on_device(device)
        for path, pixels in images:
            faces.append(with_largest_face(pixels, find, device))
            if faces[-1] is None:
                raise InputError(f"{path}: no face found")
        (swapped,) = method.inference(device)([SwapInput("", faces[0], faces[1], None)])
    if isinstance(swapped, FrameError):
        raise InputError(str(swapped))
    write_image(out, swapped, synthetic=True)


def cost(
    checkpoint: _Checkpoint,
    frames: Annotated[int, typer.Option(min=1, metavar="N", help="How many to time.")] = 20,
    changes: _Changes = None,
    device: Device = "auto",
) -> None:
    """Print a generator's parameters, MACs and frames a second, frozen helpers included."""
    from ..core.devices import resolve_device
    from ..methods.cost import count_cost, frames_per_second
    from ..weights.checkpoints import read_checkpoint

    architecture, device = _method(checkpoint, changes).architecture(), resolve_device(device)
    module = architecture.build(read_checkpoint(checkpoint, "generator")[1], checkpoint)
    size = architecture.crop().size
    counted = count_cost(module, size)
    print(f"parameters (M)  {counted.parameters / 1e6:.2f}")
    print(f"MACs (G)        {counted.macs / 1e9:.2f}")
    print(f"frames a second {frames_per_second(module, size, device, frames):.2f} on {device}")


def convert(
    kind: Annotated[str, typer.Argument(metavar="KIND", help="The generator, such as hififace.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Another project's weights.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .safetensors file to write.")],
) -> None:
    """Turn a generator that another project released into a checkpoint."""
    from ..core.plugins import load_plugin
    from ..methods.cost import with_cost
    from ..protocol.loading import CHECKPOINT_SUFFIX
    from ..weights.checkpoints import write_checkpoint
    from ..weights.store import refuse_placeholder

    if out.suffix != CHECKPOINT_SUFFIX:
        raise InputError(f"--out {out}: a checkpoint's name ends in {CHECKPOINT_SUFFIX}")
    if out.resolve() == file.resolve():
        raise InputError(f"--out {out} would overwrite an input")
    refuse_placeholder(file)
    header, tensors = load_plugin("generators", kind).convert(file)
    write_checkpoint(out, with_cost(header, tensors, file), tensors)


def _method(path: Path, changes: list[str] | None) -> Checkpoint:
    from ..core.documents import Document, assign, parse_assignment
    from ..methods.checkpoint import Checkpoint

    settings: Document = {}
    for key, value in map(parse_assignment, changes or []):
        settings = assign(settings, key, value)
    method = Checkpoint(kind="checkpoint", path=path, settings=settings)
    method.check()
    return method


COMMANDS = (train, swap, cost, convert)
