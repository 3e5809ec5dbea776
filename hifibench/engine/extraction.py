"""The one pass over the frames: every pair, every method, every network that lacks a crop."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, groupby

from ..cache.store import Cache
from ..core.devices import full_precision
from ..core.once import Once
from ..core.progress import progress
from ..core.workers import run_all
from ..datasets.dataset import Pair
from ..faces.face import Face
from ..media.degradations import Degradation
from ..media.frames import Frame
from ..metrics.metric import NetworkMetric
from ..networks.scores import Scores
from .extractor import Extractor, feature_key
from .glances import Glances
from .inspection import refuse_crops
from .options import Options
from .plan import Plan
from .sighting import GetPixels, Sighter, Sighting

_TASK_PAIRS = 32
_EARLY_CHECK_PAIRS = 64

Wanted = Mapping[str, Sequence[NetworkMetric]]  # by method
Needs = dict[Degradation | None, list[Extractor]]


class Extraction:
    """Fills the cache with the features that `wanted` lists for each method."""

    def __init__(
        self, plan: Plan, cache: Cache, device: str, options: Options, wanted: Wanted
    ) -> None:
        self.plan = plan
        self.sighter = Sighter(plan, cache, device)
        self.glances = Glances(cache, plan.protocol.thumbnails)
        metrics = [metric for listed in wanted.values() for metric in listed]
        self.extractors = {
            name: Extractor(name, plan, cache, device, options)
            for name in dict.fromkeys(metric.network for metric in metrics)
            if not isinstance(plan.protocol.network(name), Scores)
        }
        self._real_needs = self._needs(metrics)
        self._swap_needs = {name: self._needs(listed) for name, listed in wanted.items()}
        self._real = Once(self._see_real)
        self.reals: dict[Frame, Sighting] = self._real.values
        self.swaps: dict[str, dict[str, Sighting]] = {name: {} for name in wanted}  # by pair_id

    def run(self, tasks: Sequence[Sequence[Pair]], workers: int) -> None:
        total = sum(len(task) for task in tasks)
        with progress("Scoring", total, unit="pair") as bar, full_precision():

            def work(task: Iterable[Pair]) -> Iterator[None]:
                for pair in task:
                    self._see_pair(pair)
                    yield bar.update()

            # Workers that find no task left join in the last ones.
            queues = [iter(task) for task in tasks]
            helping = [chain(*queues[: -workers - 1 : -1]) for _ in range(workers - 1)]
            run_all([work(task) for task in (*queues, *helping)], workers)
            run_all([_draining(extractor) for extractor in self.extractors.values()], workers)

    def computed(self) -> Counter[str]:
        """How many frames each stage saw that the cache could not answer for."""
        return Counter(
            {"faces": self.sighter.searched} | {n: e.computed for n, e in self.extractors.items()}
        )

    def check_crops(self, name: str, early: bool = False) -> None:
        if self.plan.supplies[name].may_be_crops:
            refuse_crops(name, self.plan.table.pairs, self.reals, self.swaps[name], early)

    def _needs(self, metrics: Iterable[NetworkMetric]) -> Needs:
        needs = defaultdict(list)
        for degradation, name in dict.fromkeys((m.degradation, m.network) for m in metrics):
            if name in self.extractors:
                needs[degradation].append(self.extractors[name])
        return needs

    def _see_real(self, frame: Frame) -> Sighting:
        sighting, pixels = self.sighter.real(frame)
        if sighting.face:
            sighting = self.glances.take(sighting, sighting.face, pixels, synthetic=False)
            _extract(sighting, pixels, self._real_needs)
        return sighting

    def _see_pair(self, pair: Pair) -> None:
        target, source = self._real(pair.target), self._real(pair.frames[-1])
        if not (target.face and source.face):
            return
        for name, needs in self._swap_needs.items():
            if copied := self.plan.protocol.methods[name].copies:
                self.swaps[name][pair.pair_id] = source if copied == "source" else target
                continue
            suffices = partial(self._has_all, target, needs)
            swap, pixels = self.sighter.swap(name, pair, source, target, suffices)
            if swap.digest:
                swap = self.glances.take(swap, _place(target, swap), pixels, synthetic=True)
            _extract(swap, pixels, needs)
            self.swaps[name][pair.pair_id] = swap
            if len(self.swaps[name]) == _EARLY_CHECK_PAIRS:
                self.check_crops(name, early=True)

    def _has_all(self, target: Sighting, needs: Needs, swap: Sighting) -> bool:
        keys = [
            (feature_key(swap.key(), step), users) for step, users in needs.items() if swap.face
        ]
        has_features = all(key in extractor for key, users in keys for extractor in users)
        return has_features and swap.key(_place(target, swap)) in self.glances


def tasks_of(pairs: Sequence[Pair]) -> list[Sequence[Pair]]:
    """A task is a group, or part of a large one, so that one worker reads each video."""
    groups = [list(group) for _, group in groupby(pairs, key=lambda pair: pair.group)]
    return [
        g[start : start + _TASK_PAIRS] for g in groups for start in range(0, len(g), _TASK_PAIRS)
    ]


def _place(target: Sighting, swap: Sighting) -> Face:
    """Where the target's face lies in a swap."""
    assert target.face is not None
    return target.face.rescaled(target.size, swap.size)


def _draining(extractor: Extractor) -> Iterator[None]:
    extractor.drain()
    yield


def _extract(sighting: Sighting, pixels: GetPixels, needs: Needs) -> None:
    if sighting.face is None:
        return
    face_key = sighting.key()
    for degradation, extractors in needs.items():
        key = feature_key(face_key, degradation)
        if lacking := [extractor for extractor in extractors if extractor.claim(key)]:
            frame = degradation(pixels()) if degradation else pixels()
            crops = {crop: crop(frame, sighting.face) for crop in {e.model.crop for e in lacking}}
            for extractor in lacking:
                extractor.submit(key, crops[extractor.model.crop])
