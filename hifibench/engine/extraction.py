"""Two rounds through the pipeline: the real clips, and then the swaps that are made from them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace

import numpy as np

from ..cache.store import Cache
from ..core.arrays import Array
from ..core.devices import device_type
from ..core.hashing import key_of
from ..core.progress import progress
from ..faces.track import OK, RECORD, FaceTrack, track_key
from ..media.frames import decoder_key
from ..methods.method import SwapSet
from .clips import Clip, real_clips, swap_clips
from .extractors import Extractor
from .jobs import ClipTask, settle
from .options import Options
from .pipeline import Pipeline
from .plan import Plan
from .signatures import ENGINE_VERSION
from .values import unpack

type Needs = Mapping[str, Array]  # by extractor, which rows it must see
type Observer = Callable[[ClipTask, FaceTrack], None]


@dataclass(frozen=True)
class Extracted:
    """The real frames, or one method's swaps, with the way to what was taken from them."""

    track: FaceTrack
    clip_keys: Array  # for each row, the key of its clip's values; empty if it was not looked at
    positions: Array  # and its place in that clip
    compared: Extracted | None = None  # a control's comparisons; the rest is its real frames'

    def __getitem__(self, rows: Array) -> Extracted:
        compared = self.compared and self.compared[rows]
        return Extracted(self.track[rows], self.clip_keys[rows], self.positions[rows], compared)

    def values(self, extractor: Extractor, rows: Array) -> Iterator[bytes]:
        last, values = None, list[bytes]()
        for key, position in zip(self.clip_keys[rows], self.positions[rows], strict=True):
            if key != last:
                last, values = key, unpack(extractor.table.get_all([key.decode()])[0])
            yield values[position]

    def matrix(self, extractor: Extractor, rows: Array, dtype: type = np.float32) -> Array:
        """The values of rows that have one, stacked."""
        stacked: Array = np.empty((0, 0), dtype)
        order = np.argsort(self.clip_keys[rows], kind="stable")  # so that each clip is read once
        for place, value in zip(order, self.values(extractor, rows[order]), strict=True):
            if not len(stacked):
                stacked = np.empty((len(rows), len(value) // np.dtype(dtype).itemsize), dtype)
            stacked[place] = np.frombuffer(value, dtype)
        return stacked


class Extraction:
    def __init__(
        self,
        plan: Plan,
        cache: Cache,
        device: str,
        options: Options,
        extractors: Mapping[str, Extractor],
    ) -> None:
        self.plan, self.extractors = plan, extractors
        self.pipeline = Pipeline(plan, cache, device, options)
        self._cache, self._options, self._ranks = cache, options, options.ranks
        self._needs: Mapping[str, Needs] = {}
        self._tracks = cache.table("tracks", tracks_key(plan, device))
        self.reals = _extracted(len(plan.frames), [], {})

    def see_reals(self, wanted: Array, needs: Needs) -> Extracted:
        """`wanted` and the needs are masks over `plan.frames`."""
        clips = list(real_clips(self.plan, wanted))
        tracks = self._round("Real frames", clips, lambda _: needs, None)
        self.reals = _extracted(len(self.plan.frames), clips, tracks)
        return self.reals

    def see_swaps(
        self, wanted: Array, needs: Mapping[str, Needs], observer: Observer | None = None
    ) -> dict[str, Extracted]:
        """For each method of `needs`. Masks are over the pairs; excluded ones are left out."""
        plan, reals, self._needs = self.plan, self.reals, needs
        wanted = wanted & reals.track.ok[plan.target_rows] & reals.track.ok[plan.source_rows]
        copies = {name: plan.protocol.methods[name].copies for name in needs}
        needs = {
            name: {
                e: rows for e, rows in own.items() if self.extractors[e].span or not copies[name]
            }
            for name, own in needs.items()
        }
        clips = {
            name: list(swap_clips(plan, name, reals.track, wanted))
            for name in needs
            if needs[name] or not copies[name]
        }
        every = [clip for own in clips.values() for clip in own]
        tracks = self._round("Swaps", every, lambda clip: needs[clip.method or ""], observer)
        found = {name: _extracted(len(wanted), own, tracks) for name, own in clips.items()}
        for name in filter(copies.get, needs):
            copied = reals[plan.source_rows if copies[name] == "source" else plan.target_rows]
            found[name] = replace(copied, compared=found.get(name))
            found[name].track[np.flatnonzero(~wanted)] = FaceTrack.excluded(int((~wanted).sum()))
        return {name: found[name] for name in needs}

    def see_items(self, wanted: Array, needs: Needs) -> dict[str, Extracted]:
        """A labelled set's rows. Frames that fail count against them, and are not excluded."""
        plan = self.plan
        assert plan.table.labelling is not None
        if plan.needs_pixels:
            self.see_reals(wanted, needs)
        else:
            self.reals.track.records["status"] = OK
        found = {}
        for name, rows in plan.table.labelling.rows.items():
            outside = np.flatnonzero(~(rows & plan.scored_pairs))
            found[name] = self.reals[plan.target_rows]
            found[name].track[outside] = FaceTrack.excluded(len(outside))
        return found

    def see_instead(self, method: str, swaps: SwapSet) -> Extracted:
        """Other files for a method that has been seen, on this rank alone."""
        plan, alone = replace(self.plan, swaps={method: swaps}), replace(self._options, ranks=None)
        other = Extraction(plan, self._cache, self.pipeline.device, alone, self.extractors)
        other.reals = self.reals
        return other.see_swaps(plan.scored_pairs, {method: self._needs[method]})[method]

    def _round(
        self,
        title: str,
        clips: Sequence[Clip],
        needs_of: Callable[[Clip], Needs],
        observer: Observer | None,
    ) -> dict[str, bytes]:
        """Each clip's track, by its key. Ranks share the jobs that the first one settles."""
        ranks, names = self._ranks, dict[tuple[str, ...], tuple[str, ...]]()

        def extractors_of(clip: Clip) -> tuple[str, ...]:
            own = needs_of(clip).items()
            found = tuple(name for name, mask in own if any(mask[row] for row in clip.rows))
            return names.setdefault(found, found)

        tables = {name: extractor.table for name, extractor in self.extractors.items()}
        spans = {name: extractor.span for name, extractor in self.extractors.items()}
        wanted = [] if ranks and ranks.rank else ((clip, extractors_of(clip)) for clip in clips)
        jobs, tracks = settle(self.plan, wanted, self._tracks, tables, spans)
        if ranks:
            jobs = ranks.from_first(jobs)[ranks.rank :: ranks.count]
        total = sum(len(task.clip.rows) for job in jobs for task in job)
        with (
            ranks.watching() if ranks else nullcontext(),
            progress(title, total, unit="frame") as bar,
            closing(
                self.pipeline.run(jobs, self.reals.track, self.extractors, self._tracks)
            ) as run,
        ):
            for task, content in run if jobs else ():
                tracks[task.clip.key] = content
                bar.update(len(task.clip.rows))
                if observer:
                    observer(task, FaceTrack.from_bytes(content, len(task.clip.rows)))
            self._cache.flush()
        if ranks:
            ranks.pool_shards(self._cache)
            shares = ranks.to_first(tracks)
            tracks = ranks.from_first({key: t for share in shares for key, t in share.items()})
        return tracks


def tracks_key(plan: Plan, device: str) -> str:
    """All that decides a track besides its clip."""
    protocol = plan.protocol
    return key_of(
        ENGINE_VERSION,
        RECORD.descr,
        decoder_key(),
        plan.finder,
        plan.finder_code,
        protocol.equalise,
        protocol.swap_faces,
        plan.rules and (plan.rules.face, plan.rules.aligned, plan.needs_pixels),
        device_type(device),
    )


def _extracted(length: int, clips: Sequence[Clip], tracks: Mapping[str, bytes]) -> Extracted:
    found = Extracted(FaceTrack.excluded(length), np.zeros(length, "S32"), np.zeros(length, int))
    for clip in clips:
        rows, content = list(clip.rows), tracks[clip.key]
        found.track[rows] = FaceTrack.from_bytes(content, len(rows))
        found.clip_keys[rows], found.positions[rows] = track_key(content), range(len(rows))
    return found
