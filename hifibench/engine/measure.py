"""Gets every cell of a plan: from the cache if it is finished, and else by looking at frames."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..cache.store import Cache
from ..core.devices import cores, resolve_device, threads_each
from ..core.progress import progress
from .extraction import Extraction, Wanted, tasks_of
from .finished import Finished
from .inspection import Inspection, Scene, inspect_method, inspect_scene
from .plan import Plan
from .scoring import Cell, Scorer
from .signatures import Column, sign_columns, sign_scene

_MAX_WORKERS = 16  # more would mostly wait for the GIL


@dataclass(frozen=True)
class Options:
    """How to run. None of it changes a signature."""

    device: str = "auto"
    batch_size: int | None = None
    workers: int | None = None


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
    if wanted or not scene:
        with meter.timing("features"):
            extraction = _extract(plan, cache, options, wanted, meter)
        with meter.timing("metrics"):
            pairs, reals = plan.table.pairs, extraction.reals
            scene = finished.put(
                finished.scene_key, inspect_scene(pairs, reals, extraction.sighter.device)
            )
            for name, swaps in extraction.swaps.items():
                extraction.check_crops(name)
                control = plan.protocol.methods[name].copies is not None
                inspection = inspect_method(pairs, reals, swaps, extraction.glances, control)
                inspections[name] = finished.put(finished.inspection_key(name), inspection)
            scorer = Scorer(extraction)
            for column, name in progress("Metrics", len(unfinished), iterable=unfinished):
                cell = scorer.cell(name, column.metric)
                cells[name][column.id] = finished.put(finished.cell_key(name, column), cell)
    return Measurements(columns, scene, inspections, cells)


def _extract(
    plan: Plan, cache: Cache, options: Options, wanted: Wanted, meter: Meter
) -> Extraction:
    import torch

    device, tasks = resolve_device(options.device), tasks_of(plan.table.pairs)
    batch_size = options.batch_size or (4 if device == "cpu" else 64)
    # The caller's own functions and modules run on the caller's thread.
    calls_back = any(plan.supplies[name].contents is None for name in wanted) or not all(
        network.cacheable for network in plan.protocol.used_networks().values()
    )
    workers = 1 if calls_back else min(options.workers or min(cores(), _MAX_WORKERS), len(tasks))
    extraction = Extraction(plan, cache, device, batch_size, wanted)
    # Building networks draws random numbers, which a caller's training loop must not notice.
    with threads_each(max(1, cores() // workers)), torch.random.fork_rng(devices=[]):
        extraction.run(tasks, workers)
    cache.flush()
    meter.computed = {"faces": extraction.sighter.searched}
    meter.computed |= {
        name: extractor.computed for name, extractor in extraction.extractors.items()
    }
    return extraction
