"""Dividing a run's frames into clips, each with a key for all that decides its faces."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.hashing import key_of
from ..faces.track import FaceTrack
from .plan import Plan


@dataclass(frozen=True, slots=True)
class Clip:
    """A video, a folder of frames or a still, or one method's swaps of that."""

    method: str | None  # None for real frames
    rows: tuple[int, ...]  # of `plan.frames` or, for swaps, of the pairs; in the order shown
    key: str


def real_clips(plan: Plan, wanted: Array) -> Iterator[Clip]:
    """Whole clips, so that no frame's face depends on which others are wanted."""
    for rows in plan.real_clips:
        if any(wanted[row] for row in rows):
            yield Clip(None, rows, key_of([plan.frame_key(row) for row in rows]))


def swap_clips(plan: Plan, method: str, reals: FaceTrack, wanted: Array) -> Iterator[Clip]:
    """The swaps of one target clip with one person's face, for the wanted pairs."""
    swaps, pairs = plan.swaps[method], plan.table.pairs
    clips: dict[Hashable, list[int]] = defaultdict(list)
    for row in np.flatnonzero(wanted).tolist():
        target = plan.target_rows[row]
        clips[plan.clip_of_frame[target], pairs[row].source_identity, pairs[row].video].append(row)
    sources = plan.inputs_of(method)
    for rows in clips.values():
        rows.sort(key=lambda row: pairs[row].target.index or 0)
        inputs = reals[[*plan.target_rows[rows], *sources[rows]]].to_bytes().hex()
        own = [(pairs[row].pair_id, swaps.keys[pairs[row].pair_id]) for row in rows]
        listed = [row for row, at in enumerate(rows) if pairs[at].target in plan.table.landmarks]
        key = key_of(plan.method_code[method], own, inputs, listed, plan.numbers[rows].tolist())
        yield Clip(method, tuple(rows), key)
