"""Every face of every file through every detector."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..cache.store import Cache
from ..cache.table import CacheTable
from ..core.arrays import Array
from ..core.precision import full_precision
from ..core.progress import progress
from ..engine.batch import Batch, Sample
from ..engine.clips import real_clips
from ..engine.embedding import Embedder, NetworkLoader
from ..engine.following import Crowd, appearances
from ..engine.jobs import ClipTask, settle
from ..engine.options import Options
from ..engine.pipeline import Pipeline
from ..engine.plan import Plan
from ..engine.stages.extract import extract
from ..engine.stages.find import Find
from ..engine.stages.track import Track
from ..faces.face import Face
from ..faces.track import FaceTrack
from ..metrics.aggregate import Aggregate
from ..networks.network import Network
from .files import Files
from .findings import Finding, PersonTrack, Score, Sighting


@dataclass
class _Faces:
    """A batch of frames, and for each frame a sample of each of its faces, from left to right."""

    batch: Batch
    of: dict[Sample, list[Sample]]
    appearances: dict[Sample, Array]


@dataclass(frozen=True)
class _Seen:
    position: int  # in the clip
    person: int
    face: Face
    counts: bool
    values: Mapping[str, bytes]  # by detector


@dataclass
class _Notes:
    """All that is kept of a clip's frames."""

    seen: list[_Seen] = field(default_factory=list)
    skipped: dict[int, str] = field(default_factory=dict)  # by position


def score_files(plan: Plan, cache: Cache, device: str) -> Iterator[Finding]:
    files = plan.table.dataset
    assert isinstance(files, Files)
    clips = list(real_clips(plan, np.ones(len(plan.frames), bool)))
    names = tuple(plan.protocol.networks)
    # The cache's tracks hold one face a frame, so none is asked for. Copies are still read once.
    spans = dict.fromkeys(names, 0)
    jobs, _ = settle(plan, [(clip, names) for clip in clips], CacheTable(None), {}, spans)
    notes: dict[str, _Notes] = defaultdict(_Notes)
    crowds: dict[ClipTask, Crowd] = defaultdict(Crowd)
    total = sum(len(task.clip.rows) for job in jobs for task in job)
    with progress("Scoring", total, unit="frame") as bar:
        for faces in _scored(plan, jobs, cache, device):
            for sample, own in faces.of.items():
                task = sample.task
                people = list(range(len(own)))
                if sample in faces.appearances and sample.pixels is not None:
                    found = [one.face for one in own if one.face]
                    people = crowds[task].identify(sample.pixels, found, faces.appearances[sample])
                _note(notes[task.clip.key], sample, own, people)
                if sample.position == len(task.clip.rows) - 1:
                    crowds.pop(task, None)
            bar.update(len(faces.of))
    by_file = {plan.frames[clip.rows[0]].file.path: clip for clip in clips}
    for path in files.paths:
        clip = by_file[path.absolute()]
        frames = [plan.frames[row].index for row in clip.rows]
        for name, network in plan.protocol.networks.items():
            pooling = Aggregate(log_odds="log_odds" in network.outputs, pooling=files.pooling)
            yield _finding(path, frames, notes[clip.key], name, network, pooling)


def _scored(
    plan: Plan, jobs: Sequence[list[ClipTask]], cache: Cache, device: str
) -> Iterator[_Faces]:
    """A run's stages, except that every face keeps its own scores."""
    pipeline, no_reals = Pipeline(plan, cache, device, Options()), FaceTrack.excluded(0)
    with pipeline.running() as (workers, readers, decoders):
        batches = pipeline.decoded(jobs, no_reals, readers, decoders)  # while the networks load
        own, others = dict[str, Embedder](), dict[str, Embedder]()
        for name in plan.protocol.networks:
            embedder = Embedder(NetworkLoader(name, plan, cache, device), None, cache)
            embedder.load(device)
            (own if embedder.on_caller_thread else others)[name] = embedder
        find = Find(plan, no_reals, plan.protocol.finder.on_device(device))
        parallel = partial(workers.map, ahead=0 if device == "cpu" else 3)
        tracked = map(Track(find), parallel(find, batches))
        scored = parallel(lambda batch: _extract(others, _each_face(batch)), tracked)
        with full_precision():
            yield from map(partial(_extract, own), scored)


def _each_face(batch: Batch) -> _Faces:
    """Those that count for the file, and any other that is sure and upright."""
    faces = _Faces(batch, {}, {})
    for sample in batch.samples:
        kept = [f for f in sample.found if f is sample.face or (f.is_upright and not f.doubtful)]
        kept.sort(key=lambda face: face.box[0])
        faces.of[sample] = [replace(sample, face=f, other_faces=(), values={}) for f in kept]
        if len(sample.task.clip.rows) > 1 and sample.pixels is not None:
            faces.appearances[sample] = appearances(sample.pixels, kept)
    return faces


def _extract(embedders: Mapping[str, Embedder], faces: _Faces) -> _Faces:
    every = [one for own in faces.of.values() for one in own]
    size = len(faces.batch.samples)  # so that a crowd needs no more memory than single faces
    for start in range(0, len(every), size):
        extract(embedders, Batch(every[start : start + size], faces.batch.device))
    return faces


def _note(notes: _Notes, sample: Sample, own: Sequence[Sample], people: Sequence[int]) -> None:
    if sample.error:
        notes.skipped[sample.position] = str(sample.error)
    for one, person in zip(own, people, strict=True):
        assert one.face is not None
        counts = one.face is sample.face or one.face in sample.other_faces
        notes.seen.append(_Seen(sample.position, person, one.face, counts, one.values))


def _finding(
    path: Path,
    frames: list[int | None],
    notes: _Notes,
    name: str,
    network: Network,
    pooling: Aggregate,
) -> Finding:
    skipped = {frames[position]: cause for position, cause in notes.skipped.items()}
    empty = Finding(path, name, frames, skipped, [], None)
    output = network.outputs["log_odds" if pooling.log_odds else "fake"]
    ranks = [float(np.frombuffer(seen.values[name], np.float32)[output][0]) for seen in notes.seen]
    if broken := int((~np.isfinite(ranks)).sum()):
        return replace(empty, reason=f"{name} gave NaN or infinite values for {broken} faces")

    def pooled(values: Sequence[float]) -> Score:
        rank = float(pooling.pooled(np.array(values), np.zeros(len(values), int))[0])
        if not pooling.log_odds:
            return Score(rank, None)
        return Score(float(np.exp(-np.logaddexp(0, -rank))), rank)

    people: dict[int, list[Sighting]] = defaultdict(list)
    highest: dict[int, float] = {}
    for seen, rank in zip(notes.seen, ranks, strict=True):
        sighting = Sighting(frames[seen.position], seen.face, pooled([rank]), seen.counts)
        people[seen.person].append(sighting)
        if seen.counts:
            highest[seen.position] = max(rank, highest.get(seen.position, rank))
    tracks = [
        PersonTrack(person + 1, pooled([one.score.rank for one in own]), own)
        for person, own in sorted(people.items())
    ]
    if not highest:
        return replace(empty, tracks=tracks, reason=Counter(skipped.values()).most_common(1)[0][0])
    return replace(empty, tracks=tracks, score=pooled(list(highest.values())))
