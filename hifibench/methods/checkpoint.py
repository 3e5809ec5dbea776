"""A trained generator as a method."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

from pydantic import PositiveFloat

from ..cache.plugins import plugin_key
from ..cache.store import Cache
from ..core.devices import may_export
from ..core.documents import merge
from ..core.hashing import key_of
from ..core.settings import UserPath, validate
from ..datasets.dataset import PairTable
from ..weights.checkpoints import Header, read_checkpoint, read_header
from .architecture import Architecture
from .decoys import with_wrong_sources
from .method import Generator, MakeSwaps, SwapSet

_WORTH_EXPORTING = 20e9  # multiply-accumulates a swap


class Checkpoint(Generator):
    path: UserPath
    settings: dict[str, Any] = {}  # changes to those that the checkpoint states
    precision: Literal["float32", "bf16"] = "float32"  # of its networks, not of the scoring
    wrong_sources: bool = False  # a control: each pair gets a third person's face
    fps: PositiveFloat | None = None  # for tables: what `hifibench cost` measured on your machine

    @cached_property
    def header(self) -> Header:
        return read_header(self.path, "generator")

    def architecture(self) -> Architecture:
        stated = {**self.header.settings, "kind": self.header.kind}
        return validate(Architecture, merge(stated, self.settings), self.path)

    def check(self) -> None:
        self.architecture()

    def fingerprint(self, cache: Cache) -> Any:
        return self.version, cache.digest(self.path), self.architecture().describe(), self.precision

    def supply(self, table: PairTable, cache: Cache) -> SwapSet:
        code = key_of(plugin_key(self.architecture(), cache), may_export("cpu"))
        swaps = replace(super().supply(table, cache), code=code)
        return with_wrong_sources(swaps, table) if self.wrong_sources else swaps

    def load_batched(self, device: str) -> MakeSwaps:
        heavy = self.header.cost is not None and self.header.cost.macs > _WORTH_EXPORTING
        return self.inference(device, heavy and self.precision == "float32" and may_export(device))

    def inference(self, device: str, export: bool = False) -> MakeSwaps:
        """With `export`, the module runs in ONNX Runtime, which takes some seconds to prepare."""
        from .inference import Inference

        architecture, name = self.architecture(), self.path.name
        module = architecture.build(read_checkpoint(self.path, "generator")[1], self.path)
        return Inference(
            module, architecture.crop(), name, device, self.precision == "bf16", export
        )

    def is_control(self) -> bool:
        return self.wrong_sources

    def cost(self) -> dict[str, float]:
        # The header's count is of the network as it was saved, and settings can make it another.
        counted = self.header.cost.model_dump() if self.header.cost and not self.settings else {}
        return counted | ({"fps": self.fps} if self.fps else {})

    def helpers(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys((*self.header.recognisers, *self.header.regressors, *self.trained_with))
        )

    def trained_on(self) -> frozenset[str]:
        return frozenset(self.header.trained_on)

    def trained_from(self) -> frozenset[str]:
        return frozenset(self.header.trained_from)
