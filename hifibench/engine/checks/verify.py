"""Puts a method's results right where that is certain, and fails those that belong elsewhere."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...cache.store import Cache
from ...core.errors import InputError
from ...faces.track import STATUSES
from ...methods.method import SwapSet
from ..extraction import Extracted, Extraction
from .mismatches import Mismatches
from .shifts import Shifts
from .whole_frames import WholeFrames

_ELSEWHERE = "is not of its target's frame: the frames are shifted, or of another length or rate"


@dataclass(frozen=True)
class Verified:
    swaps: Extracted
    source_copies: int
    notes: list[str]
    read_others: bool  # files that no cache key covers have decided it
    scored: SwapSet  # the method's, with any frames that were matched anew


class Verifier:
    def __init__(self, extraction: Extraction, cache: Cache) -> None:
        self._extraction, self._cache, self._plan = extraction, cache, extraction.plan
        self._mismatches = Mismatches(extraction)
        self._shifts = Shifts(extraction.plan, extraction.reals.track, cache)

    def __call__(self, method: str, swaps: Extracted) -> Verified:
        plan, reals, notes = self._plan, self._extraction.reals.track, list[str]()
        if plan.protocol.methods[method].is_control():
            return Verified(swaps, 0, [], False, plan.swaps[method])
        WholeFrames(plan, reals).check(method, swaps.track)
        found = self._mismatches.find(method, swaps)
        seen = partial(self._mismatches.outlines, swaps)
        moved = self._shifts.find(method, found.misfits, seen)
        own = plan.swaps[method]
        if frames := {plan.table.pairs[row].pair_id: f for row, f in moved.items() if f}:
            keys = {**own.keys, **{name: f.content(self._cache) for name, f in frames.items()}}
            own = replace(own, keys=keys, stored={**(own.stored or {}), **frames})
            swaps = self._extraction.see_instead(method, own)
            found = self._mismatches.find(method, swaps)
            notes.append(
                "Frames are shifted, or of another length or frame rate, and were matched "
                f"to their targets by content ({len(frames):,})."
            )
        causes = found.causes | {row: _ELSEWHERE for row, frame in moved.items() if not frame}
        wrong = {row: cause for row, cause in found.causes.items() if row not in moved}
        if 2 * len(wrong) > (total := int(swaps.track.has_pixels.sum())):
            counts = Counter(wrong.values())
            row = min(wrong, key=lambda row: (-counts[wrong[row]], row))
            raise InputError(
                f"method {method}: {len(wrong):,} of its {total:,} results do not fit their "
                f"targets. That for {plan.table.pairs[row].pair_id} {wrong[row]}."
            )
        swaps = swaps[np.arange(len(swaps.track))]
        swaps.track.records["status"][list(causes)] = STATUSES.index("mismatched")
        swaps.track.causes[list(causes)] = list(causes.values())
        if causes:
            row = min(causes)
            notes.append(
                f"{len(causes):,} of its results cannot be scored. "
                f"That for {plan.table.pairs[row].pair_id} {causes[row]}."
            )
        files = (
            frame.file
            for row in moved
            for frame in (*plan.files_of(method, row), plan.table.pairs[row].target)
        )
        read_others = not all(file.is_video for file in files)
        return Verified(swaps, found.source_copies, notes, read_others, own)
