"""Sending a batch of pixels through the pipeline."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain

import numpy as np
import torch

from ..cache.table import CacheTable
from ..core.arrays import Pixels
from ..core.devices import is_batched
from ..core.workers import Workers
from ..engine.batch import BATCH_BYTES, Batch, Sample, in_lists
from ..engine.clips import Clip
from ..engine.comparing import Comparer
from ..engine.embedding import Embedder, NetworkLoader
from ..engine.extractors import Extractor, feature_name
from ..engine.jobs import ClipTask, Job
from ..engine.options import Options
from ..engine.pipeline import Pipeline
from ..engine.plan import Plan
from ..engine.thumbnails import OUTLINE, Thumbnail
from ..engine.values import pack, unpack
from ..faces.track import FaceTrack
from ..media.decoders import Decoders
from ..networks.comparison import Comparison
from ..protocol.model import Protocol
from .ledger import Entry, Real
from .planning import METHOD, MemoryCache, extractor_names, plan_of

_REMEMBERED_BYTES = 512 << 20  # of real frames' features, which the next epoch will want again


class Seer:
    """The loaded finder and networks. It is no torch module, so no training loop can reach them."""

    def __init__(self, protocol: Protocol, device: str) -> None:
        self._protocol, self.device, cache = protocol, device, MemoryCache()
        plan, _ = plan_of(protocol, [[Real("", "")]])  # of a run too short to export its networks
        self._pipeline = _FromMemory(plan, cache, device, Options())
        loaders = {name: NetworkLoader(name, plan, cache, device) for name in plan.networks}
        self._extractors: dict[str, Extractor] = {OUTLINE: Thumbnail(OUTLINE, cache)}
        for metric in protocol.measured().values():
            loader = loaders[metric.network]
            self._extractors[feature_name(metric)] = (
                Comparer(loader, None, cache)
                if isinstance(loader.network, Comparison)
                else Embedder(loader, metric.degradation, cache)
            )
        self._remembered: dict[str, bytes] = {}
        self._remembered_bytes = 0

    def __call__(
        self,
        swaps: Sequence[Pixels],
        reals: Sequence[Sequence[Pixels]],
        identities: Sequence[Sequence[str]],
    ) -> list[Entry]:
        """`reals` and `identities` hold the targets', and then any sources'."""
        digests = [[_digest(pixels) for pixels in side] for side in reals]
        roles = (map(Real, *role, strict=True) for role in zip(digests, identities, strict=True))
        sides = list(zip(*roles, strict=True))
        plan, frames = plan_of(self._protocol, sides)
        pixels = dict(zip(chain(*digests), chain(*reals), strict=True))
        seen = {digest: self._remembered[digest] for digest in pixels.keys() & self._remembered}
        rows = {real.digest: row for row, real in enumerate(frames) if real.digest not in seen}
        new = [self._sample(None, row, pixels[digest]) for digest, row in rows.items()]
        seen |= zip(rows, self._run(plan, FaceTrack.excluded(len(frames)), new), strict=True)
        for digest in rows:
            if self._remembered_bytes < _REMEMBERED_BYTES:
                self._remembered[digest] = seen[digest]
                self._remembered_bytes += len(seen[digest])

        track = track_of([seen[real.digest] for real in frames])
        wanted = np.flatnonzero(track.ok[plan.target_rows] & track.ok[plan.source_rows]).tolist()
        samples = [self._sample(METHOD, row, swaps[row], reals[0][row]) for row in wanted]
        made = dict(zip(wanted, self._run(plan, track, samples), strict=True))
        return [
            Entry(own, tuple(seen[real.digest] for real in own), made.get(row, b""))
            for row, own in enumerate(sides)
        ]

    def _sample(
        self, method: str | None, row: int, pixels: Pixels, target: Pixels | None = None
    ) -> Sample:
        spans = {name: e.span for name, e in self._extractors.items() if method or not e.span}
        task = ClipTask(Clip(method, (row,), ""), tuple(spans), None, max(spans.values()))
        return Sample(task, 0, pixels, target=target if task.span else None)

    def _run(self, plan: Plan, reals: FaceTrack, samples: list[Sample]) -> list[bytes]:
        if not samples:
            return []
        for extractor in self._extractors.values():
            extractor.table = CacheTable(None)  # or it would grow with every batch
            if isinstance(extractor, Comparer):
                extractor.forget()
        self._pipeline.plan, self._pipeline.samples = plan, samples
        job, names = [sample.task for sample in samples], extractor_names(self._protocol)
        with closing(self._pipeline.run([job], reals, self._extractors, CacheTable(None))) as run:
            tracks = dict(run)
        self._pipeline.samples = ()
        return [pack([tracks[s.task], *(s.values.get(n, b"") for n in names)]) for s in samples]


class _FromMemory(Pipeline):
    samples: Sequence[Sample] = ()

    def decoded(
        self, jobs: Sequence[Job], reals: FaceTrack, readers: Workers, decoders: Decoders
    ) -> Iterator[Batch]:
        share = -(-len(self.samples) // self._workers)  # so that a small batch uses every core
        count = self._batch_size if is_batched(self.device) else min(share, self._batch_size)
        return (Batch(part, self.device) for part in in_lists(self.samples, count, BATCH_BYTES))


def track_of(seen: Sequence[bytes]) -> FaceTrack:
    """Of frames that were seen one by one. Those that were not are excluded."""
    track = FaceTrack.excluded(len(seen))
    for row, own in enumerate(seen):
        if own:
            track[[row]] = FaceTrack.from_bytes(unpack(own)[0], 1)
    return track


@contextmanager
def apart_from_training() -> Iterator[None]:
    """Networks are built and run as in a fresh process, and the caller's random states are kept."""
    dtype, states = torch.get_default_dtype(), (random.getstate(), np.random.get_state())
    torch.set_default_dtype(torch.float32)  # Lightning's true half precision changes it
    try:
        with (
            torch.random.fork_rng(devices=[]),
            torch.device("cpu"),
            torch.inference_mode(False),
            torch.no_grad(),
            torch.autocast("cpu", enabled=False),
            torch.autocast("cuda", enabled=False),
        ):
            yield
    finally:
        torch.set_default_dtype(dtype)
        random.setstate(states[0])
        np.random.set_state(states[1])


def _digest(pixels: Pixels) -> str:
    return f"{hashlib.sha256(pixels.data).hexdigest()[:32]} {pixels.shape}"
