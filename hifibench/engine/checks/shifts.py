"""Results whose frames are shifted, renumbered or at another rate than their target's."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial

import numpy as np

from ...cache.store import Cache
from ...core.arrays import Array
from ...core.devices import cores
from ...core.progress import progress
from ...core.workers import Workers, stop_if_asked
from ...faces.track import FaceTrack
from ...media.failures import FrameError
from ...media.frames import Frame
from ...media.outlines import CLEARLY, SIDE, green, misfit, outline, outside
from ...media.reader import read_frames
from ...media.sequences import is_named_after, sequence_of
from ..plan import Plan

_NOISE = 0.8  # grey levels of misfit that encoding alone stays under
_REACH = 2  # frames on each side that a first look covers
_FUTILE = 3  # after so many clips in a row that fit their own frames, the better ones are trusted


class Shifts:
    def __init__(self, plan: Plan, reals: FaceTrack, cache: Cache) -> None:
        self._plan, self._reals, self._cache = plan, reals, cache
        self._neighbours = lru_cache(maxsize=1024)(_read)  # methods share their targets

    def find(
        self, method: str, misfits: Array, seen: Callable[[Array], Array]
    ) -> dict[int, Frame | None]:
        """By row, the frame to score instead, or None where that is uncertain or absent.

        `seen` gives the outlines of the results as they were first read.
        """
        plan, swaps = self._plan, self._plan.swaps[method]
        if not (swaps.stored and swaps.is_checked) or swaps.load:
            return {}
        clips: dict[object, list[int]] = defaultdict(list)
        usable = plan.scored_pairs & self._reals.ok[plan.target_rows]
        for row in np.flatnonzero(usable & self._reals.ok[plan.source_rows]).tolist():
            pair = plan.table.pairs[row]
            if pair.target.index is not None or pair.video:
                clip = plan.clip_of_frame[plan.target_rows[row]]
                clips[clip, pair.video or pair.source_identity].append(row)
        suspects = [rows for rows in clips.values() if misfits[rows].max() > _NOISE]
        suspects.sort(key=lambda rows: -misfits[rows].max())
        found, futile = dict[int, Frame | None](), 0
        with Workers(cores()) as workers:
            worst = (np.array(rows)[np.argsort(-misfits[rows])[:2]] for rows in suspects)
            clues = (
                dict(zip(rows, green(seen(rows)), strict=True))
                for rows in (r[misfits[r] > _NOISE] for r in worst)
            )
            examined = workers.map(
                partial(self._examine, swaps.stored),
                zip(suspects, clues, strict=True),
                workers.count,
            )
            for moved in progress("Matching frames", len(suspects), iterable=examined):
                found |= moved
                if (futile := 0 if moved else futile + 1) >= _FUTILE:
                    break
        return found

    def _examine(
        self, stored: Mapping[str, Frame], suspect: tuple[list[int], dict[int, Array]]
    ) -> dict[int, Frame | None]:
        rows, worst = suspect
        results = {row: stored.get(self._plan.table.pairs[row].pair_id) for row in rows}
        with suppress(FrameError):  # such frames have their status already
            if self._is_whole_clip(rows, results):
                return {}
            if any(self._may_be_shifted(row, results[row], own) for row, own in worst.items()):
                return self._matched(results)
        return {}

    def _is_whole_clip(self, rows: list[int], results: dict[int, Frame | None]) -> bool:
        """At its target's length, a lag or a freeze is the method's own, and is to be scored."""
        pair, result = self._plan.table.pairs[rows[0]], next(filter(None, results.values()), None)
        if not (pair.in_clip and result):
            return False
        own, whole = (sequence_of(f, self._cache)[0] for f in (result, pair.target))
        if not {frame.file for frame in own} >= {f.file for f in results.values() if f}:
            return all(results.values())  # a pattern has put their numbers elsewhere
        first, last = (end(rows, key=self._plan.numbers.__getitem__) for end in (min, max))
        reach = self._plan.numbers[last] - self._plan.numbers[first] + 1
        if not result.file.is_video and results[first] and results[last] and len(own) <= reach:
            return True  # pictures with gaps, where the method or the export found no face
        return len(own) in (len(whole), self._clip_lengths[pair.video])

    @cached_property
    def _clip_lengths(self) -> Counter[str | None]:
        return Counter(pair.video for pair in self._plan.table.pairs)

    def _may_be_shifted(self, row: int, result: Frame | None, seen: Array) -> bool:
        """A quick look: the right frame fits better than its neighbours, and fits well."""
        targets, place = sequence_of(self._plan.table.pairs[row].target, self._cache)
        if (
            result
            and result.file.is_video
            and len(sequence_of(result, self._cache)[0]) != len(targets)
        ):
            return True
        first = max(0, place - _REACH)
        near = self._neighbours(tuple(targets[first : place + _REACH + 1]))
        cells = self._cells([row])
        misfits = misfit(seen, near, cells)
        own, others = misfits[place - first], np.delete(misfits, place - first)
        motion = np.nanmax(misfit(near[place - first], near, cells))
        return bool((others < own).any() or own > max(3 * motion, 4 * _NOISE))

    def _matched(self, stored: dict[int, Frame | None]) -> dict[int, Frame | None]:
        pairs = self._plan.table.pairs
        rows = sorted(stored, key=lambda row: pairs[row].target.order)
        frames, places = self._placed([pairs[row].target for row in rows])
        own = [frame for row in rows if (frame := stored[row])]
        is_sequence = all(is_named_after(frame.file, pairs[rows[0]].video or "/") for frame in own)
        results, present = self._placed(own) if is_sequence else (own, list(range(len(own))))
        numbers = [present.pop(0) if stored[row] else len(results) for row in rows]
        targets, swaps, cells = _read(frames), _read(results), self._cells(rows)

        def fits(number: int, n: int) -> tuple[float, float]:
            """A result's misfit with the nth wanted target, and its least with any other."""
            if not 0 <= number < len(swaps) or np.isnan(swaps[number, 0]):
                return np.inf, np.inf
            misfits = np.nan_to_num(misfit(swaps[number], targets, cells[n]), nan=np.inf)
            return misfits[places[n]], np.delete(misfits, places[n]).min(initial=np.inf)

        before = [fits(number, n) for n, number in enumerate(numbers)]
        if not any(mine > _NOISE and other < CLEARLY * mine for mine, other in before):
            return {}
        offsets = {}  # of the frames whose result is certain
        for n, number in enumerate(numbers):
            best = int(np.nanargmin(misfit(swaps, targets[places[n]], cells[n])))
            for candidate in (number, best) if is_sequence else (number,):
                mine, other = fits(candidate, n)
                if mine < 0.7 * other and n not in offsets:
                    offsets[n] = candidate - number
        moved: dict[int, Frame | None] = {}
        for n, number in enumerate(numbers):
            # Where nothing moves, the certain frames on both sides must agree.
            sides = [m for m in offsets if m <= n][-1:] + [m for m in offsets if m >= n][:1]
            agreed = {offsets[m] for m in (sides if len(sides) > 1 else offsets)}
            offset = agreed.pop() if len(agreed) == 1 else None
            mine, other = (np.inf, 0.0) if offset is None else fits(number + offset, n)
            if offset is None or not mine < 1.2 * other + 0.1:
                if np.isfinite(before[n][0]):
                    moved[rows[n]] = None
            elif offset:
                moved[rows[n]] = results[number + offset]
        return moved

    def _placed(self, frames: Sequence[Frame]) -> tuple[list[Frame], list[int]]:
        """The sequence that these frames are from, and their places in it."""
        whole = sequence_of(frames[0], self._cache)[0]
        if frames[0].file.is_video:
            return whole, [frame.index or 0 for frame in frames]
        places = {frame.file: place for place, frame in enumerate(whole)}
        if all(frame.file in places for frame in frames):
            return whole, [places[frame.file] for frame in frames]
        return list(frames), list(range(len(frames)))

    def _cells(self, rows: Sequence[int]) -> Array:
        records = self._reals.records[self._plan.target_rows[list(rows)]]
        return outside(records["box"], records["size"])


def _read(frames: Sequence[Frame]) -> Array:
    greens = np.full((len(frames), SIDE * SIDE), np.nan, np.float32)
    for row, decoded in enumerate(read_frames(frames)):
        stop_if_asked()
        if not isinstance(decoded, FrameError):
            greens[row] = green(outline(decoded[0]))
    return greens
