"""Gets every cell of a plan: from the cache if it is finished, and else by looking at frames."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from ..cache.store import Cache
from ..core.devices import cores, resolve_device, threads_each
from ..core.errors import InputError
from ..core.hashing import key_of
from ..core.progress import progress
from .extraction import Extraction, Wanted, tasks_of
from .finished import Finished
from .inspection import Inspection, Scene, inspect_method, inspect_scene
from .options import Options
from .plan import Plan
from .scoring import Cell, Scorer
from .signatures import Column, sign_columns, sign_scene

_MAX_WORKERS = 16  # more would mostly wait for the GIL


@dataclass
class Meter:
    timings: dict[str, float] = field(default_factory=dict)
    computed: dict[str, int] = field(default_factory=dict)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.timings[stage] = round(time.perf_counter() - start, 3)


@dataclass(frozen=True)
class Measurements:
    columns: list[Column]
    scene: Scene
    inspections: dict[str, Inspection]
    cells: dict[str, dict[tuple[str, str], Cell]]  # by method, then by Column.id


def measure(plan: Plan, cache: Cache, options: Options, meter: Meter) -> Measurements:
    signed = sign_scene(plan)
    columns = sign_columns(plan, signed)
    finished = Finished(plan, signed, cache, options.device)
    scene = finished.get(finished.scene_key)
    inspections = {name: finished.get(finished.inspection_key(name)) for name in plan.supplies}
    cells = {
        name: {c.id: finished.get(finished.cell_key(name, c)) for c in columns}
        for name in plan.supplies
    }
    unfinished = [
        (column, name) for column in columns for name in cells if not cells[name][column.id]
    ]
    wanted = {
        name: [column.metric for column, method in unfinished if method == name]
        for name in plan.supplies
        if not (inspections[name] and all(cells[name].values()))
    }
    extraction, needed = None, bool(wanted or not scene)
    if options.ranks:
        cache.flush()  # the others need not hash every file again
        options.ranks.from_first((wanted if needed else None, _inputs(plan)))
    if needed:
        with meter.timing("features"):
            extraction = _extract(plan, cache, options, wanted, meter)
    if options.ranks:
        options.ranks.close()
    if extraction:
        with meter.timing("metrics"):
            pairs, reals = plan.table.pairs, extraction.reals
            scene = finished.put(
                finished.scene_key, inspect_scene(pairs, reals, extraction.sighter.device)
            )
            for name, swaps in extraction.swaps.items():
                extraction.check_crops(name)
                inspection = inspect_method(pairs, reals, swaps, extraction.glances)
                inspections[name] = finished.put(finished.inspection_key(name), inspection)
            scorer = Scorer(extraction)
            for column, name in progress("Metrics", len(unfinished), iterable=unfinished):
                cell = scorer.cell(name, column.metric)
                cells[name][column.id] = finished.put(finished.cell_key(name, column), cell)
    return Measurements(columns, scene, inspections, cells)


def assist(plan: Callable[[], Plan], cache: Cache, options: Options) -> None:
    """The work of every rank but the first, which has made its own plan by the time it calls."""
    assert options.ranks is not None
    wanted, inputs = options.ranks.from_first(None)
    if wanted is not None:
        if _inputs(own := plan()) != inputs:
            raise InputError(f"rank {options.ranks.rank} sees other files or settings than rank 0")
        _extract(own, cache, options, wanted, Meter())
    options.ranks.close()


def _inputs(plan: Plan) -> str:
    return key_of(sign_scene(plan), plan.networks, [s.contents for s in plan.supplies.values()])


def _extract(
    plan: Plan, cache: Cache, options: Options, wanted: Wanted, meter: Meter
) -> Extraction:
    import torch

    ranks, tasks = options.ranks, tasks_of(plan.table.pairs)
    tasks = tasks[ranks.rank :: ranks.count] if ranks else tasks
    # The caller's own functions and modules run on the caller's thread.
    calls_back = any(plan.supplies[name].contents is None for name in wanted) or not all(
        network.cacheable for network in plan.protocol.used_networks().values()
    )
    workers = 1 if calls_back else options.workers or min(cores(), _MAX_WORKERS)
    extraction = Extraction(plan, cache, resolve_device(options.device), options, wanted)
    with (
        ranks.watching() if ranks else nullcontext(),
        threads_each(max(1, cores() // workers)),
        torch.random.fork_rng(devices=[]),  # a caller's training loop must not notice the run
    ):
        extraction.run(tasks, workers)
        cache.flush()
    computed = extraction.computed()
    if ranks:
        ranks.pool_shards(cache)
        shares = ranks.to_first((extraction.reals, extraction.swaps, computed))
        for reals, swaps, counts in shares[1:]:
            extraction.reals.update(reals)
            computed.update(counts)
            for name, seen in swaps.items():
                extraction.swaps[name].update(seen)
    meter.computed = dict(computed)
    return extraction
