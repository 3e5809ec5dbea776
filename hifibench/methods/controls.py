"""Controls hand back a real frame, and so show each metric's floor or ceiling."""

from ..cache.store import Cache
from ..datasets.dataset import PairTable
from .method import Method, SwapSet, require_sources, same_key


class CopyTarget(Method):
    copies = "target"

    def supply(self, table: PairTable, cache: Cache) -> SwapSet:
        return SwapSet(same_key(table, "target"))


class CopySource(Method):
    copies = "source"

    def supply(self, table: PairTable, cache: Cache) -> SwapSet:
        require_sources(table)
        return SwapSet(same_key(table, "source"))
