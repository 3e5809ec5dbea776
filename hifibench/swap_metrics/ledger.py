"""What is kept of each pair, and its form as bytes, in which it goes between ranks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from ..engine.values import pack, unpack


@dataclass(frozen=True)
class Real:
    digest: str  # of its pixels
    identity: str  # empty if none was given


@dataclass(frozen=True)
class Entry:
    """One pair. What was seen in a frame is its track and each extractor's value, packed."""

    reals: tuple[Real, ...]  # the target, and then any source
    seen: tuple[bytes, ...]  # in each of those
    swap: bytes  # likewise; empty if the pair is excluded


def write_batch(entries: Sequence[Entry], rank: int, settings: str) -> bytes:
    """Batches can be joined end to end.

    A MetricCollection lets metrics share their state if it is equal after the first batch, so
    the bytes include the `settings` that made them.
    """
    content = pack([settings.encode(), b"%d" % rank, *map(_written, entries)])
    return len(content).to_bytes(8, "little") + content


def read_batches(content: bytes) -> list[Entry]:
    """Ranks take turns, as a DistributedSampler dealt the pairs, and its padding is left out."""
    by_rank: dict[int, list[Entry]] = defaultdict(list)
    for batch in _batches(content):
        _, rank, *entries = unpack(batch)
        by_rank[int(rank)] += map(_read, entries)
    shards = [by_rank[rank] for rank in sorted(by_rank)]
    dealt = [entry for turn in zip_longest(*shards) for entry in turn if entry]
    if len({len(shard) for shard in shards}) == 1:
        # The sampler fills the last turn by starting again from the first pair.
        for padding in range(min(len(shards), len(dealt)) - 1, 0, -1):
            if [e.reals for e in dealt[-padding:]] == [e.reals for e in dealt[:padding]]:
                return dealt[:-padding]
    return dealt


def _batches(content: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(content):
        end = start + 8 + int.from_bytes(content[start : start + 8], "little")
        yield content[start + 8 : end]
        start = end


def _written(entry: Entry) -> bytes:
    sides = zip(entry.reals, entry.seen, strict=True)
    reals = (pack([real.digest.encode(), real.identity.encode(), seen]) for real, seen in sides)
    return pack([entry.swap, *reals])


def _read(content: bytes) -> Entry:
    swap, *rest = unpack(content)
    sides = [unpack(side) for side in rest]
    reals = tuple(Real(digest.decode(), identity.decode()) for digest, identity, _ in sides)
    return Entry(reals, tuple(seen for *_, seen in sides), swap)
