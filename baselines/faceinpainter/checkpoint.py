"""A swapper as a checkpoint's content: its stages, and the frozen networks that it needs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from hifibench.core.errors import InputError, some
from hifibench.core.settings import validate
from hifibench.training.resuming import differences
from hifibench.weights.checkpoints import Header, prefixed, read_checkpoint, under
from hifibench.weights.tensors import Tensors, load_strictly

from .encoders import Encoders
from .settings import Layout
from .swapper import Swapper


def _stated(layout: Layout) -> dict[str, Any]:
    """Without the paths of weight files, whose content the checkpoint carries."""
    paths: dict[str, Any] = {name: {"files"} for name in ("recogniser", "regressor", "backbone")}
    return layout.model_dump(mode="json", exclude=paths | {"masks": {"parser": {"files"}}})


def packed(
    swapper: Swapper, refine: bool, trained_on: Sequence[str], trained_from: Sequence[str]
) -> tuple[Header, Tensors]:
    tensors = prefixed("frozen", swapper.encoders.packed())
    tensors |= prefixed("sfi", swapper.sfi.state_dict())
    if swapper.jr and refine:
        tensors |= prefixed("jr", swapper.jr.state_dict())
    header = Header(
        role="generator",
        kind="faceinpainter",
        settings=_stated(swapper.settings) | {"refine": refine},
        recognisers=(swapper.settings.recogniser.kind,),
        regressors=(swapper.settings.regressor.kind,),
        trained_on=tuple(trained_on),
        trained_from=tuple(trained_from),
    )
    return header, tensors


def unpacked(layout: Layout, tensors: Mapping[str, Tensor], path: Path) -> Swapper:
    if layout.refine and not under("jr", tensors):
        raise InputError(f"{path} holds SFI-Net alone, so `refine` must be false")
    swapper = Swapper(layout, Encoders(layout, under("frozen", tensors), path))
    load_strictly(swapper.sfi, under("sfi", tensors), path)
    if swapper.jr:
        load_strictly(swapper.jr, under("jr", tensors), path)
    return swapper.eval()


def adopt(path: Path, swapper: Swapper) -> Header:
    """Give the swapper a checkpoint's SFI-Net, and return what the checkpoint says of itself."""
    header, tensors = read_checkpoint(path, "generator")
    if header.kind != "faceinpainter":
        raise InputError(f"first_stage: {path} is a checkpoint of {header.kind}")
    ours, theirs = (  # validating gives younger keys their defaults
        {key: value for key, value in _stated(layout).items() if key not in ("jr", "refine")}
        for layout in (swapper.settings, validate(Layout, header.settings, path))
    )
    if differing := [*differences(theirs, ours, ours, "generator")]:
        raise InputError(f"first_stage: {path} had another recipe: {some(differing)}")
    carried = under("frozen", tensors)
    for key, tensor in swapper.encoders.packed().items():
        if key not in carried or not torch.equal(carried[key], tensor):
            name = key.partition(".")[0]
            raise InputError(f"first_stage: {path} was trained with other weights for its {name}")
    load_strictly(swapper.sfi, under("sfi", tensors), path)
    return header
