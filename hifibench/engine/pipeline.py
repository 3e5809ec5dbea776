"""A frame's way from its file to its features."""

from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain

from ..cache.store import Cache
from ..cache.table import CacheTable
from ..core.arrays import Pixels
from ..core.devices import cores, is_batched, threads_each, turn_on
from ..core.precision import full_precision
from ..core.workers import Workers
from ..faces.finder import FindAll
from ..faces.track import FaceTrack
from ..media.decoders import Decoders
from ..media.failures import FrameError
from ..methods.method import MakeSwaps, SwapInput
from .batch import BATCH_BYTES, Batch, in_lists
from .extractors import Extractor
from .jobs import ClipTask, Job
from .options import Options
from .plan import Plan
from .stages.decode import Decode
from .stages.extract import extract
from .stages.find import Find
from .stages.generate import generate
from .stages.remember import Remember
from .stages.store import Store
from .stages.track import Track

_MOST_WORKERS = 16  # more would mostly wait for the GIL
_GPU_BATCHES_AHEAD = 3
_PARTS_AHEAD = 3


class Pipeline:
    def __init__(self, plan: Plan, cache: Cache, device: str, options: Options) -> None:
        self.plan, self.cache, self.device = plan, cache, device
        self.computed: Counter[str] = Counter()
        self._workers = options.workers or min(cores(), _MOST_WORKERS)
        self._batch_size = options.batch_size or (128 if is_batched(device) else 4)

    def run(
        self,
        jobs: Sequence[Job],
        reals: FaceTrack,
        extractors: Mapping[str, Extractor],
        tracks: CacheTable,
    ) -> Generator[tuple[ClipTask, bytes]]:
        """Each clip with its track, once all that was taken from it is in the cache.

        Stages are lazy and keep a clip's order. `parallel` runs one on the workers, and `map` on
        the caller's thread, as the caller's own functions and modules must be.
        """
        tasks = [task for job in jobs for task in job]
        with self.running() as (workers, readers, decoders):
            batches = self.decoded(jobs, reals, readers, decoders)  # while the networks load
            own_makers, makers = self._makers(tasks)
            own_extractors, others = self._loaded(tasks, extractors)
            find = Find(self.plan, reals, self._finder if self._searches(tasks) else None)
            track, store = Track(find), Store(tracks, extractors)
            parallel = partial(workers.map, ahead=_GPU_BATCHES_AHEAD if self.device != "cpu" else 0)

            batches = map(partial(generate, own_makers), batches)
            batches = (
                workers.map(partial(generate, makers), batches, workers.count + 1)
                if makers
                else batches
            )
            batches = parallel(find, batches)
            batches = map(track, batches)
            batches = map(Remember(self.plan, reals), batches)
            batches = parallel(partial(extract, others), batches)
            batches = map(partial(extract, own_extractors), batches)
            with full_precision():  # not before, since torch.export fails under these switches
                for batch in batches:
                    yield from store(batch)
        self.computed.update(store.computed, faces=track.searched)

    def decoded(
        self, jobs: Sequence[Job], reals: FaceTrack, readers: Workers, decoders: Decoders
    ) -> Iterator[Batch]:
        decode = Decode(self.plan, reals, self.cache, decoders)
        # A caller's function may have a state, so its order must not depend on the workers.
        in_turns = not any(swaps.on_caller_thread for swaps in self.plan.swaps.values())
        samples = chain.from_iterable(readers.chain(map(decode, jobs), _PARTS_AHEAD, in_turns))
        return (
            Batch(part, self.device) for part in in_lists(samples, self._batch_size, BATCH_BYTES)
        )

    @contextmanager
    def running(self) -> Iterator[tuple[Workers, Workers, Decoders]]:
        """Workers, readers and decoders, none of which outlasts the block."""
        import torch

        with (
            torch.random.fork_rng(devices=[]),  # a caller's training loop must not notice the run
            threads_each(max(1, cores() // self._workers)),
            Workers(self._workers) as workers,
            Workers(self._workers) as readers,
            Decoders() as decoders,
        ):
            yield workers, readers, decoders

    @cached_property
    def _finder(self) -> FindAll:
        find = self.plan.protocol.finder.on_device(self.device)
        self.cache.check_unchanged()
        return find

    def _searches(self, tasks: Sequence[ClipTask]) -> bool:
        in_swaps = self.plan.protocol.swap_faces == "find"
        return any(not task.known and (in_swaps or not task.clip.method) for task in tasks)

    def _makers(self, tasks: Sequence[ClipTask]) -> tuple[dict[str, MakeSwaps], ...]:
        """Those that run on the caller's thread, and the others."""
        own, others = dict[str, MakeSwaps](), dict[str, MakeSwaps]()
        busy = {task.clip.method for task in tasks}
        for name, swaps in self.plan.swaps.items():
            if swaps.load and name in busy:
                make = swaps.load(self.device)
                if self.plan.protocol.precision == "tf32":  # which is a switch for all threads
                    make = partial(_in_turn, make, self.device)
                (own if swaps.on_caller_thread else others)[name] = make
        self.cache.check_unchanged()
        return own, others

    def _loaded(
        self, tasks: Sequence[ClipTask], extractors: Mapping[str, Extractor]
    ) -> tuple[dict[str, Extractor], ...]:
        """Those that run on the caller's thread, and the others."""
        own, others = dict[str, Extractor](), dict[str, Extractor]()
        busy = {name for task in tasks for name in task.extractors}
        for name, extractor in extractors.items():
            if name in busy:
                extractor.load(self.device)
                (own if extractor.on_caller_thread else others)[name] = extractor
        return own, others


def _in_turn(
    make: MakeSwaps, device: str, inputs: Sequence[SwapInput]
) -> Sequence[Pixels | FrameError]:
    with turn_on(device):
        return make(inputs)
