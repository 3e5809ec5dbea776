"""Controls hand back a real frame, and so show each metric's floor or ceiling."""

from typing import Literal

from ..cache.store import Cache
from ..core.arrays import Pixels
from ..datasets.dataset import PairTable
from .method import Method, SwapInput, SwapSet, one_by_one, require_sources, same_key


class CopyTarget(Method):
    copies = "target"

    def supply(self, table: PairTable, cache: Cache) -> SwapSet:
        return _copies(table, "target")


class CopySource(Method):
    copies = "source"

    def supply(self, table: PairTable, cache: Cache) -> SwapSet:
        require_sources(table)
        return _copies(table, "source")


def _copies(table: PairTable, role: Literal["source", "target"]) -> SwapSet:
    """The frames are read only where a column compares their pixels with the target's."""

    def copy(inputs: SwapInput) -> Pixels:
        image = inputs.source if role == "source" else inputs.target
        assert image is not None
        return image.pixels

    return SwapSet(same_key(table, role), load=lambda device: one_by_one(copy), needs=(role,))
