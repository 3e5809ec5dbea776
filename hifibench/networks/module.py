"""A torch module as a detector, so that a training loop can score itself."""

from __future__ import annotations  # so that signatures can be read without torch

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from ..core.arrays import Array
from ..core.modules import evaluating
from ..core.settings import explained
from .declared import DeclaredInput, DeclaredVerdict
from .network import VERDICT, Model, Network

if TYPE_CHECKING:
    from torch import nn

_DEFAULTS = {"size": 224, "normalisation": "unit", "output": "logits"}


class Detector(DeclaredInput, DeclaredVerdict, Network):
    """By default the module takes N×3×224×224 RGB in 0…1, cut at 1.3 times the face's box, and
    gives one logit, or two of which the second is fake. The settings are `onnx-detector`'s.

    It runs where it is, in evaluation mode, and is left as it was found. Nothing is cached.
    """

    outputs = VERDICT
    cacheable = False

    kind: str = "module"
    module: Any = Field(exclude=True)

    def __init__(self, module: nn.Module, **settings: Any) -> None:
        crop = {} if "template" in settings else {"crop": "box"}
        with explained(settings, "Detector"):
            super().__init__(**{**_DEFAULTS, **crop, "module": module, **settings})

    def describe(self) -> dict[str, Any]:
        import torch

        state = hashlib.sha256(repr(self.module).encode())
        for tensor in self.module.state_dict().values():
            state.update(tensor.cpu().contiguous().flatten().view(torch.uint8).numpy().data)
        return {**super().describe(), "state": state.hexdigest()}

    def load(self, files: Sequence[Path], device: str) -> Model:
        import torch

        like = next(self.module.parameters(), torch.empty(0))

        def forward(crops: Array) -> Array:
            with evaluating(self.module):
                output = self.module(torch.from_numpy(self.prepare(crops)).to(like))
            values = output.float().cpu().numpy().reshape(len(crops), -1)
            second_of_two = self.fake_index is None and values.shape[1] == 2
            return (self.model_copy(update={"fake_index": 1}) if second_of_two else self).verdict(
                values
            )

        return Model(self.cutter(), forward)
