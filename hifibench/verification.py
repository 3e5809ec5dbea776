"""`hifibench.verify`: whether a run holds, by itself and against its data."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .cache.store import Cache
from .core.arrays import Array
from .core.errors import InputError, some
from .core.hashing import key_of
from .engine.measure import Measurements, Meter, measure
from .engine.options import Options
from .engine.replan import Moved, OtherInputs, PartOfPlan, plan_of, protocol_of
from .metrics.clip import ClipMetric
from .metrics.identity import IdRetrieval
from .metrics.metric import PairMetric
from .results.consistency import contradictions
from .results.folder import Altered, load, record_is_edited
from .results.lookup import Figure, ResultLookup, figures
from .results.model import Results
from .results.pairs import in_split

# Of a column's usual size. Devices and libraries move one pair more than they move a figure.
_ONE_PAIR, _FIGURE = 0.02, 0.002


@dataclass
class Verdict:
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was checked, and what was not

    @property
    def holds(self) -> bool:
        return not self.failures


def verify(
    run: str | Path,
    *,
    data: str | Path | None = None,
    methods: Moved | None = None,
    sample: int | None = 50,
    seed: int = 0,
    device: str = "auto",
) -> Verdict:
    """Check a run folder and, if its data can be found, compute some of it again without the cache.

    Args:
        data, methods: where the dataset and the results are, if they have moved.
        sample: take whole groups until each column has this many pairs. None takes all, and 0 none.
    """
    try:
        results = load(run)
    except Altered as error:
        return Verdict([str(error)])
    verdict = Verdict(list(contradictions(results)))
    if record_is_edited(results):
        verdict.failures.append("run.json has been edited: it differs from its own digest")
    record = results.record
    verdict.notes.append(
        "The tables match their digests." if record.digests else "The folder has no digests."
    )
    checked = [name for name, column in record.columns.items() if column.aggregate]
    if checked and verdict.holds:
        verdict.notes.append(f"The summary follows from the samples in {some(checked, 20)}.")
    if "study" in record.protocol:
        verdict.notes.append("To check a study's figures, score its answers again.")
        return verdict
    try:
        if sample != 0:
            root = None if data is None else Path(data).expanduser()
            _recompute(results, root, methods or {}, _part(results, sample, seed), device, verdict)
    except OtherInputs as error:
        verdict.failures.append(str(error))
    except InputError as error:
        if (data or methods or sample is None) and verdict.holds:
            raise
        verdict.notes.append(f"Nothing was computed again: {error}")
    return verdict


def _part(results: Results, sample: int | None, seed: int) -> Array:
    groups = results.pairs["group"]
    counted = results.samples.loc[results.samples["status"] != "excluded", "pair_id"]
    counts, part = results.pairs["pair_id"].isin(counted), np.zeros(len(groups), bool)
    if sample is None or sample >= counts.sum():
        return ~part
    for split in {c.settings.get("split") for c in results.record.columns.values() if c.network}:
        sizes = groups[counts & in_split(results.pairs, split)].value_counts(sort=False)
        sizes = sizes.iloc[np.random.RandomState(seed).permutation(len(sizes))]
        part |= groups.isin(sizes.index[sizes.cumsum() - sizes < sample]).to_numpy()
    return part


def _recompute(
    results: Results, data: Path | None, moved: Moved, part: Array, device: str, verdict: Verdict
) -> None:
    record, whole = results.record, bool(part.all())
    methods = [n for n, row in record.methods.items() if row.kind != "function" or n in moved]
    metrics = [n for n, c in record.columns.items() if c.network and c.network_kind != "module"]
    if not (methods and metrics):
        raise InputError("the run has no files and networks that could be scored again")
    protocol = protocol_of(results, data, moved, methods, metrics)
    if not whole:  # the others depend on all pairs
        own = PairMetric | ClipMetric | IdRetrieval
        kept = {name: m for name, m in protocol.metrics.items() if isinstance(m, own)}
        protocol = protocol.model_copy(update={"metrics": kept, "sweep": None})
    with Cache(lasting=False) as cache:
        plan = plan_of(results, protocol, cache)
        plan = plan if whole else PartOfPlan.of(plan, part & plan.scored_pairs)
        measured = measure(plan, cache, Options(device), Meter())
    alike = [
        column.name
        for column in measured.columns
        if not column.swept
        and (whole or plan.pairs_of(column.metric).any())
        and key_of(column.signed) == record.columns[column.name].signature
        and plan.networks[column.metric.network]["weights"] == record.weights[column.metric.network]
    ]
    if not alike:
        raise InputError(
            "no column can be computed as the run did: the weights or the versions differ, "
            "or each needs all pairs"
        )
    verdict.failures += _differences(results, measured, alike, plan.scored_pairs, whole)
    verdict.notes.append(
        f"Computed {some(alike, 20)} again for {some(methods, 20)}, "
        f"on {plan.scored_pairs.sum():,} of {len(part):,} {'items' if plan.rules else 'pairs'}."
    )
    derived = [name for name, column in record.columns.items() if not column.network]
    if left := [
        n for n in (*record.methods, *record.columns) if n not in (*methods, *alike, *derived)
    ]:
        verdict.notes.append(
            f"Not computed again: {some(left, 20)}. That takes results as files, the run's own "
            "weights and versions, and --all for a figure of the whole set."
        )


def _differences(
    results: Results, measured: Measurements, metrics: list[str], part: Array, whole: bool
) -> Iterator[str]:
    lookup, names = ResultLookup(results), results.pairs["pair_id"].to_numpy()
    for method, found in measured.results.items():
        statuses = np.array(measured.swaps[method].statuses)
        if (wrong := part & (statuses != lookup.statuses(method))).any():
            yield f"{method}: the status differs for {some(names[wrong])}"
        for column in (c for c in measured.columns if c.name in metrics):
            score, least = found[column.id].score, 10.0**-column.metric.decimals
            figure, label = lookup.figure(method, column.name), f"{column.name} of {method}"
            if step := column.swept and column.metric.degradation:
                steps = results.sweeps.query(
                    "degradation == @step.kind and strength == @step.strength"
                )
                figure, label = (
                    figures(steps).get((method, column.name), Figure(None)),
                    f"{label}, {step}",
                )
            elif score.values is not None and lookup.has_scores(column.name):
                held = lookup.scores(method, column.name)
                fault = _fault(held.values[0, part], score.values[part], names[part], least)
                if column.metric.judges_detector and score.references is not None and not fault:
                    reals = held.references[0, part], score.references[part]
                    fault = _fault(*reals, names[part], least)
                if fault:
                    yield f"{label}: {fault}"
                    continue
            counts = found[column.id].n_expected, score.n_scored
            if whole and counts != (figure.n_expected, figure.n_scored):
                yield f"{label}: its counts come out as {counts[1]:,} of {counts[0]:,}"
            stated, again = np.array([figure.value, score.estimate.value], float)
            if whole and not np.isclose(stated, again, _FIGURE, least, equal_nan=True):
                yield f"{label}: the run has {stated:.6g}, but it comes out as {again:.6g}"


def _fault(stated: Array, again: Array, names: Array, least: float) -> str | None:
    size = np.abs(again[known]).mean() if (known := ~np.isnan(again)).any() else 0
    if (wrong := ~np.isclose(stated, again, 0, _ONE_PAIR * size + least, equal_nan=True)).any():
        first = wrong.argmax()
        return (
            f"{wrong.sum():,} of {len(wrong):,} pairs differ; {names[first]} has "
            f"{stated[first]:.6g}, but comes out as {again[first]:.6g}"
        )
    if known.any() and abs(shift := (stated - again)[known].mean()) > _FIGURE * size + least:
        return f"the run's values are {shift:+.3g} from those that come out, on average"
    return None
