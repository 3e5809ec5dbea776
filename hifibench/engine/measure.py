"""Gets every figure of a plan: from the cache if it is finished, and else from the frames."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from ..cache.store import Cache
from ..core.arrays import Array
from ..core.devices import likely_device, resolve_device
from ..core.errors import InputError
from ..core.hashing import key_of
from ..core.progress import log, progress
from ..metrics.metric import NetworkMetric
from ..networks.comparison import Comparison
from ..networks.scores import ScoreTable
from .checks.verify import Verified, Verifier
from .checks.whole_frames import WholeFrames
from .comparing import Comparer
from .embedding import Embedder
from .extraction import Extracted, Extraction, tracks_key
from .extractors import Extractor, feature_name
from .fake_pictures import FAKE_JPEG, FakeThumbnail
from .items import ItemScorer
from .options import Options
from .plan import Plan
from .result_cache import ResultCache
from .scoring import MetricResult, Scorer
from .signatures import Column, sign_columns, sign_inputs
from .summaries import RealSummary, SwapSummary, summarise_reals, summarise_swaps
from .thumbnails import GREY, JPEG, OUTLINE, Thumbnail

Wanted = Mapping[str, Sequence[NetworkMetric]]  # by method


@dataclass
class Meter:
    timings: dict[str, float] = field(default_factory=dict)
    computed: dict[str, int] = field(default_factory=dict)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.timings[stage] = round(time.perf_counter() - start, 3)


@dataclass
class Measurements:
    """While a run is under way, what the cache lacked is None."""

    columns: list[Column]
    reals: RealSummary
    swaps: dict[str, SwapSummary]
    results: dict[str, dict[tuple[str, str], MetricResult]]  # by method, then by Column.id

    def wanted(self) -> Wanted:
        return {
            name: [column.metric for column in self.columns if not results[column.id]]
            for name, results in self.results.items()
            if not (self.reals and self.swaps[name] and all(results.values()))
        }


def measure(plan: Plan, cache: Cache, options: Options, meter: Meter) -> Measurements:
    inputs, ranks = sign_inputs(plan), options.ranks
    columns, likely = sign_columns(plan, inputs), likely_device(options.device)
    measured = _look_up(finished := ResultCache(plan, inputs, cache, likely), plan, columns)
    device = resolve_device(options.device) if measured.wanted() else likely
    if device != likely:
        measured = _look_up(finished := ResultCache(plan, inputs, cache, device), plan, columns)
    wanted = measured.wanted()
    if ranks:
        cache.flush()  # the others need not hash every file again
        ranks.from_first((wanted, _inputs_key(plan, finished, device)))
    if wanted:
        with meter.timing("features"):
            extraction, swaps = _extract(plan, finished, cache, device, options, wanted, meter)
    if ranks:
        ranks.close()
    if not wanted:
        return measured
    with meter.timing("metrics"):
        reals = summarise_reals(plan, extraction.reals, device)
        measured.reals = finished.put(finished.real_key, reals)
        verify = None if plan.rules else Verifier(extraction, cache)  # items have no targets
        for name in swaps:
            as_read = Verified(swaps[name], 0, [], False, plan.swaps[name])
            verified = verify(name, swaps[name]) if verify else as_read
            swaps[name] = verified.swaps
            if verified.read_others:
                finished.keep_nothing_of(name)
            summary = summarise_swaps(name, verified, extraction)
            measured.swaps[name] = finished.put(finished.swap_key(name), summary)
        scorer = (ItemScorer if plan.table.labelling else Scorer)(extraction, swaps)
        lacking = [(c, name) for c in columns for name in swaps if not measured.results[name][c.id]]
        for column, name in progress("Metrics", len(lacking), iterable=lacking):
            result = scorer.result(name, column.metric)
            measured.results[name][column.id] = finished.put(
                finished.figure_key(name, column), result
            )
    return measured


def assist(make_plan: Callable[[], Plan], cache: Cache, options: Options) -> None:
    """The work of every rank but the first, which has made its own plan by the time it calls."""
    assert options.ranks is not None
    wanted, inputs = options.ranks.from_first(None)
    if wanted:
        plan, device = make_plan(), resolve_device(options.device)
        finished = ResultCache(plan, sign_inputs(plan), cache, device)
        if _inputs_key(plan, finished, device) != inputs:
            raise InputError(
                f"rank {options.ranks.rank} sees other files, settings, libraries or devices "
                "than rank 0"
            )
        _extract(plan, finished, cache, device, options, wanted, Meter())
    options.ranks.close()


def _look_up(finished: ResultCache, plan: Plan, columns: list[Column]) -> Measurements:
    return Measurements(
        columns,
        finished.get(finished.real_key),
        {name: finished.get(finished.swap_key(name)) for name in plan.swaps},
        {
            name: {c.id: finished.get(finished.figure_key(name, c)) for c in columns}
            for name in plan.swaps
        },
    )


def _inputs_key(plan: Plan, finished: ResultCache, device: str) -> str:
    networks = [loader.key for loader in finished.loaders.values()]
    swaps = [own.keys for own in plan.swaps.values()], plan.method_code
    return key_of(sign_inputs(plan), tracks_key(plan, device), networks, swaps)


def _extract(
    plan: Plan,
    finished: ResultCache,
    cache: Cache,
    device: str,
    options: Options,
    wanted: Wanted,
    meter: Meter,
) -> tuple[Extraction, dict[str, Extracted]]:
    """Each network sees only the frames that its columns cover."""
    _warn_of_cpu_networks(plan, device)
    thumbnails = [] if plan.table.labelling else [GREY, OUTLINE]
    thumbnails += [] if plan.protocol.thumbnails is False else [JPEG]
    extractors: dict[str, Extractor] = {name: Thumbnail(name, cache) for name in thumbnails}
    frames = plan.frames_of(plan.scored_pairs)
    real_needs: dict[str, Array] = defaultdict(lambda: np.zeros(len(plan.frames), bool))
    real_needs.update(dict.fromkeys(thumbnails, frames))
    if (labelling := plan.table.labelling) and thumbnails:
        extractors[FAKE_JPEG] = FakeThumbnail(FAKE_JPEG, cache)
        for name, own in (JPEG, ~labelling.is_fake), (FAKE_JPEG, labelling.is_fake):
            real_needs[name] = plan.frames_of(plan.scored_pairs & own)
    swap_needs = {method: dict.fromkeys(thumbnails, plan.scored_pairs) for method in wanted}
    for method, metric in ((m, metric) for m, metrics in wanted.items() for metric in metrics):
        loader, name = finished.loaders[metric.network], feature_name(metric)
        if not isinstance(loader.network, ScoreTable):
            if name not in extractors:
                extractors[name] = (
                    Comparer(loader, plan.protocol.equalise, cache)
                    if isinstance(loader.network, Comparison)
                    else Embedder(loader, metric.degradation, cache)
                )
            pairs = plan.pairs_of(metric)
            if not extractors[name].span:
                real_needs[name] |= plan.frames_of(pairs) | (metric.reads_gallery and pairs.any())
            swap_needs[method][name] = pairs | swap_needs[method].get(name, False)
    frames = np.any([frames, *real_needs.values()], axis=0)
    for rows in plan.decoy_rows.values():
        frames[rows[plan.scored_pairs]] = True
    extraction = Extraction(plan, cache, device, options, extractors)
    if plan.table.labelling:
        swaps = extraction.see_items(frames, real_needs)
    else:
        observer = WholeFrames(plan, extraction.see_reals(frames, real_needs).track).observe
        swaps = extraction.see_swaps(plan.scored_pairs, swap_needs, observer)
    computed = extraction.pipeline.computed
    for counts in options.ranks.to_first(computed)[1:] if options.ranks else ():
        computed.update(counts)
    networks = [e.counted_as for e in extractors.values() if e.counted_as]
    meter.computed = {name: computed[name] for name in ("faces", *networks)}
    return extraction, swaps


def _warn_of_cpu_networks(plan: Plan, device: str) -> None:
    parts = {plan.protocol.finder.kind: plan.protocol.finder, **plan.protocol.used_networks()}
    if device != "cpu" and (names := [n for n, p in parts.items() if p.runtime == "onnxruntime"]):
        from ..weights.sessions import CUDA_ADVICE, has_cuda

        if not has_cuda():
            log.warning(
                "%s will run on the CPU, since this ONNX Runtime has no CUDA. %s",
                ", ".join(names),
                CUDA_ADVICE,
            )
