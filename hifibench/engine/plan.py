"""Everything that is checked, fetched and identified before any frame is decoded."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..cache.plugins import named_files, plugin_key
from ..cache.store import Cache
from ..core.arrays import Array
from ..core.errors import InputError, Problems
from ..core.hashing import key_of
from ..core.progress import log
from ..datasets.dataset import PairTable, Rules
from ..media.frames import Frame, hash_files
from ..methods.files import FfppFakes
from ..methods.items import Items
from ..methods.method import SwapSet
from ..metrics.metric import NetworkMetric
from ..networks.scores import ScoreTable
from ..protocol.model import Protocol
from ..results.pairs import in_split, pairs_frame
from ..weights.fetch import check_obtainable, obtain
from ..weights.store import fingerprint, locate
from .listed import listed_scores


@dataclass(frozen=True)
class Plan:
    protocol: Protocol
    table: PairTable
    swaps: dict[str, SwapSet]  # of the methods that are present
    method_code: dict[str, str]  # keys for the code of each, and for the files that it names
    frames: list[Frame]  # the real ones, each once
    contents: list[str]  # of each of those
    target_rows: Array  # for each pair, its target's place among them
    source_rows: Array  # likewise; the target's again if it has no source
    decoy_rows: dict[str, Array]  # by method, the sources that it gets instead
    finder: dict[str, Any]  # fingerprint
    finder_code: str
    networks: dict[str, dict[str, Any]]  # fingerprints
    metrics: dict[str, dict[str, Any]]  # their settings, with the content of files that those name

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return pairs_frame(self.table.pairs)

    @cached_property
    def numbers(self) -> Array:
        """Each pair's frame number in its clip, or −1 if it is of none."""
        return np.array([p.target.index if p.in_clip else -1 for p in self.table.pairs], int)

    @property
    def rules(self) -> Rules | None:
        return self.table.labelling.rules if self.table.labelling else None

    @property
    def needs_pixels(self) -> bool:
        """A labelled set whose scores all come from tables is never decoded."""
        networks = self.protocol.used_networks().values()
        return not (self.rules and all(isinstance(own, ScoreTable) for own in networks))

    def pairs_of(self, metric: NetworkMetric) -> Array:
        """Whether a column covers each pair."""
        chosen = in_split(self.pairs, metric.split)
        return chosen & (self.numbers >= 0) if self.protocol.needs_clips(metric) else chosen

    @cached_property
    def scored_pairs(self) -> Array:
        """Whether any column covers each pair. Nothing is decoded for the others."""
        splits = {metric.split for metric in self.protocol.measured().values()} or {None}
        covered = np.any([in_split(self.pairs, split) for split in splits], axis=0)
        return np.asarray(covered if covered.any() else ~covered)

    @cached_property
    def real_clips(self) -> list[tuple[int, ...]]:
        """The rows of one person's frames in one video or folder of frames, or of one still."""
        people: dict[int, str | None] = {}  # of the frames that are not stills
        for role, rows in ("source", self.source_rows), ("target", self.target_rows):
            for row, pair in zip(rows.tolist(), self.table.pairs, strict=True):
                video = pair.video if role == "target" else None
                if video and not (self.table.names_people or self.frames[row].file.is_video):
                    people[row] = video
                elif video or self.frames[row].index is not None:
                    people[row] = getattr(pair, f"{role}_identity")
        clips: dict[object, list[int]] = defaultdict(list)
        for row, frame in enumerate(self.frames):
            if row not in people:
                clips[row].append(row)
            else:
                place = frame.file if frame.file.is_video else frame.file.path.parent
                clips[place, people[row]].append(row)
        return [self._in_order(rows) for rows in clips.values()]

    def _in_order(self, rows: list[int]) -> tuple[int, ...]:
        """A frame with the user's landmarks leads, since the first one says whom to follow."""
        rows.sort(key=lambda row: self.frames[row].order)
        listed = [row for row in rows if self.frames[row] in self.table.landmarks]
        return tuple(dict.fromkeys(listed[:1] + rows))

    @cached_property
    def clip_of_frame(self) -> list[int]:
        clips = [0] * len(self.frames)
        for number, rows in enumerate(self.real_clips):
            for row in rows:
                clips[row] = number
        return clips

    def frame_key(self, row: int) -> tuple[str, list[float] | None]:
        """A real frame's content, and any landmarks that the user gives for it."""
        given = self.table.landmarks.get(self.frames[row]) if self.table.landmarks else None
        return self.contents[row], given.points.ravel().tolist() if given else None

    def frames_of(self, pairs: Array) -> Array:
        """From a mask over the pairs to one over their real frames."""
        frames = np.zeros(len(self.frames), bool)
        frames[self.target_rows[pairs]] = frames[self.source_rows[pairs]] = True
        return frames

    def inputs_of(self, method: str) -> Array:
        """For each pair, the row of the source that this method is given."""
        return self.decoy_rows.get(method, self.source_rows)

    def roles_of(self, method: str, compared: bool) -> tuple[str, ...]:
        """The real frames that a swap needs, also if it is `compared` with its target's pixels."""
        needs = self.swaps[method].needs
        return (*needs, "target") if compared and "target" not in needs else needs

    def files_of(self, method: str | None, row: int, compared: bool = False) -> list[Frame]:
        """What is read for a real frame, or for a swap: the real frames it needs, then its own."""
        if method is None:
            return [self.frames[row]]
        swaps = self.swaps[method]
        rows = {"target": self.target_rows[row], "source": self.inputs_of(method)[row]}
        stored = (swaps.stored or {}).get(self.table.pairs[row].pair_id)
        reals = [self.frames[rows[role]] for role in self.roles_of(method, compared)]
        return [*reals, stored] if stored else reals


def make_plan(protocol: Protocol, cache: Cache, limit: int | None, problems: Problems) -> Plan:
    """Raise one InputError that lists all that is missing, or else fetch what can be fetched."""
    networks = protocol.used_networks()
    with problems.collect():
        check_obtainable(protocol.finder)
    for name, network in networks.items():
        with problems.collect():
            check_obtainable(network, _how_to_skip(protocol, name))
    sound = []
    for name, method in protocol.methods.items():
        with problems.collect(f"method {name}: "):
            method.check()
            sound.append(name)
    if any(locate(part) is None for part in protocol.dataset.awaited()):
        problems.raise_any()  # before the dataset downloads
    swaps: dict[str, SwapSet] = {}
    with problems.collect():
        if not problems and any(metric.split for metric in protocol.measured().values()):
            protocol.dataset.fetch_splits()
        table = protocol.dataset.pair_table(cache, limit)
        swaps = _swaps(protocol, sound, table, cache, problems)
        if table.labelling:
            swaps = {name: Items.among(rows) for name, rows in table.labelling.rows.items()}
            protocol = protocol.model_copy(update={"methods": dict.fromkeys(swaps, Items())})
        for network in networks.values():
            if isinstance(network, ScoreTable) and table.labelling:
                listed_scores(network, table)
            elif isinstance(network, ScoreTable):
                network.check_lists(swaps)
        for name, metric in protocol.measured().items():
            if metric.needs_sources and not table.has_sources:
                problems.add(f"metric {name}: needs sources, but the pair table has none")
            if protocol.needs_clips(metric) and not table.has_clips:
                problems.add(
                    f"metric {name}: needs clips. Use the protocol ffpp-video, or a pair table "
                    "whose targets are videos and have no target_frame"
                )
    problems.raise_any()

    with problems.collect():
        obtain(protocol.finder)
    for name, network in networks.items():
        try:
            obtain(network)
        except InputError as error:
            problems.add(f"{error}{_how_to_skip(protocol, name)}")
    problems.raise_any()
    fingerprints = {name: fingerprint(network, cache) for name, network in networks.items()}
    rows: dict[Frame, int] = {}
    places = [[rows.setdefault(frame, len(rows)) for frame in p.frames] for p in table.pairs]
    hash_files((frame.file for frame in rows), cache)
    return Plan(
        protocol,
        table,
        swaps,
        method_code={
            name: key_of(plugin_key(protocol.methods[name], cache), own.code)
            for name, own in swaps.items()
        },
        frames=list(rows),
        contents=[frame.content(cache) for frame in rows],
        target_rows=np.array([both[0] for both in places]),
        source_rows=np.array([both[-1] for both in places]),
        decoy_rows={
            name: np.array([rows[own.decoys[pair.pair_id]] for pair in table.pairs])
            for name, own in swaps.items()
            if own.decoys
        },
        finder=fingerprint(protocol.finder, cache),
        finder_code=plugin_key(protocol.finder, cache),
        networks=fingerprints,
        metrics={
            n: m.describe() | named_files(m, cache, signed=True)
            for n, m in protocol.metrics.items()
        },
    )


def _how_to_skip(protocol: Protocol, network: str) -> str:
    users = [key for key, metric in protocol.measured().items() if metric.network == network]
    skip = users[0] if len(users) == 1 else network
    return f"\nOr leave out {', '.join(users)} with: --skip {skip}"


def _swaps(
    protocol: Protocol, names: list[str], table: PairTable, cache: Cache, problems: Problems
) -> dict[str, SwapSet]:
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
    swaps = {}
    for name in [name for name in names if name in present]:
        with problems.collect(f"method {name}: "):
            swaps[name] = protocol.methods[name].supply(table, cache)
    return swaps
