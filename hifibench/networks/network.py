"""What an evaluator must do, and the usual case of a torch module."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from ..core.arrays import Array, Forward, Pixels
from ..faces.face import Face
from ..faces.resampling import BatchCrop
from ..weights.catalogue import Weighted

if TYPE_CHECKING:
    from torch import nn

type Crop = Callable[[Pixels, Face], Array]  # hashable: equal crops are cut once

ALL = slice(None)
# A detector's row. In float32, P(fake) is exactly 1 above log-odds of 17, so rank by the latter.
VERDICT = {"fake": slice(0, 1), "log_odds": slice(1, 2)}


@dataclass(frozen=True)
class Model:
    """A loaded network. Both functions are thread-safe, and no row depends on another."""

    crop: Crop
    forward: Forward
    in_torch: bool = False  # `forward` also takes its crops as a tensor on the device


class Network(Weighted):
    family = "networks"

    # Which values of a row mean what. Metrics ask for `identity`, `pose` (yaw, pitch and roll in
    # degrees), `shape`, `expression`, `features`, `sharpness` or `fake` (higher is more fake).
    outputs: ClassVar[Mapping[str, slice]]

    def load(self, files: Sequence[Path], device: str) -> Model:
        raise TypeError(f"{type(self).__name__} must define load()")

    def check(self, files: Sequence[Path]) -> None:
        self.load(files, "cpu")

    def trained_on(self) -> frozenset[str]:
        """The identities that this network is known to have been trained on."""
        return frozenset()

    def trained_from(self) -> frozenset[str]:
        """The `provenance` of its training data. Without it, identities go by name alone."""
        return frozenset()


class TorchNetwork(Network):
    """A network whose module also serves, frozen, inside training losses."""

    # Its crop, if its ONNX graph is known to agree and to be quicker. A graph needs no module.
    exported_with: ClassVar[BatchCrop | None] = None

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        """The crop, and a differentiable module from N×3×H×W RGB in 0…1 to N rows."""
        raise TypeError(f"{type(self).__name__} must define build()")

    def graph_crop(self) -> Crop | None:
        """A subclass may have changed the module, so it does not inherit the proof."""
        return vars(type(self)).get("exported_with")

    def check(self, files: Sequence[Path]) -> None:
        self.build(files)

    def load(self, files: Sequence[Path], device: str) -> Model:
        from .runtime import torch_forward

        crop, module = self.build(files)
        own = type(self).__module__.startswith("hifibench.")  # others' may need plain strides
        return Model(crop, torch_forward(module, device, channels_last=own), in_torch=True)
