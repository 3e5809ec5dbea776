"""What the cache lacks, settled before anything is decoded."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..cache.table import CacheTable
from ..faces.track import FaceTrack, track_key
from .clips import Clip
from .plan import Plan

_JOB_STILLS = 16
_JOB_CLIPS = 12  # each holds a decoder open, and some frames


@dataclass(frozen=True, slots=True, eq=False)
class ClipTask:
    clip: Clip
    extractors: tuple[str, ...]  # those that have yet to see it
    known: bytes | None  # its track, if the faces need not be found again
    span: int  # the most consecutive frames that an extractor compares with their targets


Job = list[ClipTask]  # read in one go. Plain data, so that it can go to another rank


def settle(
    plan: Plan,
    clips: Iterable[tuple[Clip, tuple[str, ...]]],
    tracks: CacheTable,
    tables: Mapping[str, CacheTable],
    spans: Mapping[str, int],
) -> tuple[list[Job], dict[str, bytes]]:
    """The jobs for clips and their extractors, and by key the tracks of clips that need none."""
    wanted: dict[str, tuple[Clip, tuple[str, ...]]] = {}
    for clip, names in clips:
        first, earlier = wanted.setdefault(clip.key, (clip, names))
        if earlier != names:
            wanted[clip.key] = first, tuple(dict.fromkeys(earlier + names))
    tasks, finished = [], {}
    for clip, names in wanted.values():
        known = tracks.get(clip.key)
        key = known and track_key(known)
        lacking = tuple(name for name in names if not key or key not in tables[name])
        if known and not lacking:
            finished[clip.key] = known
            continue
        if clip.method and plan.swaps[clip.method].stored is None:
            lacking, known = names, None  # a generator may not repeat its pixels
        elif known and plan.rules and plan.rules.face == "all" and _has_several(clip, known):
            lacking, known = names, None  # a track holds one face
        span = max((spans[name] for name in lacking), default=0)
        tasks.append(ClipTask(clip, names if lacking == names else lacking, known, span))
    return _jobs(plan, tasks), finished


def _has_several(clip: Clip, track: bytes) -> bool:
    return bool((FaceTrack.from_bytes(track, len(clip.rows)).records["faces"] > 1).any())


def _jobs(plan: Plan, tasks: Sequence[ClipTask]) -> list[Job]:
    """Swaps that are made from one target clip share a job, and so do a few stills."""
    groups: dict[Hashable, Job] = defaultdict(list)
    for position, task in enumerate(tasks):
        clip = task.clip
        target = plan.target_rows[clip.rows[0]] if clip.method else clip.rows[0]
        shares = clip.method and plan.roles_of(clip.method, task.span > 0)
        groups[plan.clip_of_frame[target], None if shares else position].append(task)
    jobs: list[Job] = []
    stills = _JOB_STILLS
    parts = (g[n : n + _JOB_CLIPS] for g in groups.values() for n in range(0, len(g), _JOB_CLIPS))
    for group in parts:
        frames = (
            frame for task in group for frame in plan.files_of(task.clip.method, task.clip.rows[0])
        )
        count = (
            _JOB_STILLS
            if any(f.file.is_video for f in frames)
            else sum(len(t.clip.rows) for t in group)
        )
        if stills + count > _JOB_STILLS:
            jobs.append([])
            stills = 0
        jobs[-1] += group
        stills += count
    return jobs
