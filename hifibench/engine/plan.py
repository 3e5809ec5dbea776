"""Everything that is checked, fetched and identified before any frame is decoded."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from ..cache.store import Cache
from ..core.errors import InputError, Problems
from ..core.progress import log, progress
from ..datasets.dataset import PairTable
from ..media.frames import Frame
from ..methods.files import FfppFakes
from ..methods.method import Supply
from ..networks.scores import Scores
from ..protocol.model import Protocol
from ..results.pairs import pairs_frame
from ..weights.fetch import check_obtainable, obtain
from ..weights.store import fingerprint, locate


@dataclass(frozen=True)
class Plan:
    protocol: Protocol
    table: PairTable
    supplies: dict[str, Supply]  # of the methods that are present
    contents: dict[Frame, str]  # of the real frames
    finder: dict[str, Any]  # fingerprint
    networks: dict[str, dict[str, Any]]  # fingerprints

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return pairs_frame(self.table.pairs)


def make_plan(protocol: Protocol, cache: Cache, limit: int | None, problems: Problems) -> Plan:
    """Raise one InputError that lists all that is missing, or else fetch what can be fetched."""
    networks = protocol.used_networks()
    with problems.collect():
        check_obtainable(protocol.finder)
    for name, network in networks.items():
        users = [key for key, metric in protocol.measured().items() if metric.network == name]
        with problems.collect():
            skip = users[0] if len(users) == 1 else name
            check_obtainable(network, f"\nOr leave out {', '.join(users)} with: --skip {skip}")
    sound = []
    for name, method in protocol.methods.items():
        with problems.collect(f"method {name}: "):
            method.check()
            sound.append(name)
    if any(locate(part) is None for part in protocol.dataset.awaited()):
        problems.raise_any()  # before the dataset downloads
    supplies: dict[str, Supply] = {}
    with problems.collect():
        if not problems and any(metric.split for metric in protocol.measured().values()):
            protocol.dataset.fetch_splits()
        table = protocol.dataset.pair_table(cache, limit)
        supplies = _supplies(protocol, sound, table, cache, problems)
        for network in networks.values():
            if isinstance(network, Scores):
                network.check_lists(supplies)
        for name, metric in protocol.measured().items():
            if metric.needs_sources and not table.has_sources:
                problems.add(f"metric {name}: needs sources, but the pair table has none")
    problems.raise_any()

    for part in (protocol.finder, *networks.values()):
        with problems.collect():
            obtain(part)
    problems.raise_any()
    fingerprints = {name: fingerprint(network, cache) for name, network in networks.items()}
    return Plan(
        protocol,
        table,
        supplies,
        _contents(table, cache),
        fingerprint(protocol.finder, cache),
        fingerprints,
    )


def _supplies(
    protocol: Protocol, names: list[str], table: PairTable, cache: Cache, problems: Problems
) -> dict[str, Supply]:
    absent = [
        n for n, method in protocol.methods.items() if not method.is_present(protocol.dataset)
    ]
    present = [name for name in protocol.methods if name not in absent]
    if absent and not present:
        raise InputError(
            f"the tree holds none of {', '.join(absent)}; add a row with --method NAME=PATH"
        )
    if absent:
        found = [name for name in present if isinstance(protocol.methods[name], FfppFakes)]
        log.info(
            "Found %s. Not in the tree: %s.", ", ".join(found) or "no fakes", ", ".join(absent)
        )
    supplies = {}
    for name in [name for name in names if name in present]:
        with problems.collect(f"method {name}: "):
            supplies[name] = protocol.methods[name].supply(table, cache)
    return supplies


def _contents(table: PairTable, cache: Cache) -> dict[Frame, str]:
    frames = dict.fromkeys(frame for pair in table.pairs for frame in pair.frames)
    return {
        frame: frame.content(cache)
        for frame in progress("Hashing", len(frames), iterable=frames, unit="frame")
    }
