"""Controls hand back a real frame, and so show each metric's floor or ceiling."""

from ..cache.store import Cache
from ..datasets.dataset import PairTable
from .method import Method, Supply, require_sources


class CopyTarget(Method):
    copies = "target"

    def supply(self, table: PairTable, cache: Cache) -> Supply:
        contents = {pair.pair_id: "target" for pair in table.pairs}
        return Supply(contents, lambda order: order.read(order.pair.target))


class CopySource(Method):
    copies = "source"

    def supply(self, table: PairTable, cache: Cache) -> Supply:
        require_sources(table)
        contents = {pair.pair_id: "source" for pair in table.pairs}
        return Supply(contents, lambda order: order.read(order.pair.frames[-1]))
