"""Wrong sources: a control that shows how much of a score is owed to the source at all."""

from dataclasses import replace

from ..core.errors import InputError
from ..core.hashing import key_of, seed_of
from ..datasets.dataset import Pair, PairTable
from ..media.frames import Frame
from .method import SwapSet


def with_wrong_sources(swaps: SwapSet, table: PairTable) -> SwapSet:
    """The same method, given for each pair the source frame of some third person."""
    sources = {pair.source_identity: pair.frames[-1] for pair in table.pairs}
    places, frames = {name: n for n, name in enumerate(sources)}, list(sources.values())

    def decoy(pair: Pair) -> Frame:
        own = sorted(
            {places[n] for n in (pair.source_identity, pair.target_identity) if n in places}
        )
        if len(own) == len(frames):
            raise InputError(
                f"wrong_sources: the pair {pair.pair_id} leaves no third person to take"
            )
        place = seed_of(pair.pair_id) % (len(frames) - len(own))
        for taken in own:
            place += place >= taken
        return frames[place]

    keys = {name: key_of(key, "wrong source") for name, key in swaps.keys.items()}
    return replace(swaps, keys=keys, decoys={pair.pair_id: decoy(pair) for pair in table.pairs})
