"""Wrong sources: a control that shows how much of a score is owed to the source at all."""

from collections.abc import Callable
from dataclasses import replace

from ..cache.store import Cache
from ..core.errors import InputError
from ..core.hashing import key_of, seed_of
from ..datasets.dataset import Pair, PairTable
from ..faces.face import Shot, largest
from ..faces.finder import Finder
from ..media.failures import NoFace
from ..media.frames import Frame
from ..weights.store import fingerprint
from .method import Order, Supply


def with_wrong_sources(supply: Supply, table: PairTable, cache: Cache) -> Supply:
    """The same method, given for each pair the source frame of some third person."""
    sources = {pair.source_identity: pair.frames[-1] for pair in table.pairs}
    decoys = {pair.pair_id: _decoy(pair, sources) for pair in table.pairs}
    finder = Finder.named("mtcnn")
    find = finder.on_demand()

    def source_of(order: Order) -> Callable[[], Shot]:
        def source() -> Shot:
            frame = decoys[order.pair.pair_id]
            pixels = order.read(frame)[0]
            if face := largest(find(order.device)(pixels)) or table.landmarks.get(frame):
                return Shot(pixels, face)
            raise NoFace(f"{frame}: no face found")

        return source

    found_by = fingerprint(finder, cache)
    contents = supply.contents and {
        name: key_of(content, decoys[name].content(cache), found_by)
        for name, content in supply.contents.items()
    }
    return Supply(contents, lambda order: supply.produce(replace(order, source=source_of(order))))


def _decoy(pair: Pair, sources: dict[str | None, Frame]) -> Frame:
    others = [name for name in sources if name not in (pair.source_identity, pair.target_identity)]
    if not others:
        raise InputError(f"wrong_sources: the pair {pair.pair_id} leaves no third person to take")
    return sources[others[seed_of(pair.pair_id) % len(others)]]
