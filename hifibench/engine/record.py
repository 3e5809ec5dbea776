"""The account of a run that goes into run.json."""

from collections import Counter
from importlib.metadata import version
from math import isnan
from statistics import median
from typing import Any

import numpy as np

from ..core.hashing import key_of
from ..core.libraries import library_versions
from ..methods.function import Function
from ..methods.method import Method
from ..methods.onnx_swapper import OnnxSwapper
from ..metrics.metric import DerivedMetric, Metric, NetworkMetric
from ..networks.network import Network
from ..results.model import STATUSES, ColumnRecord, MethodRecord, RunRecord
from ..results.pairs import in_split
from ..weights.checkpoints import file_mark
from ..weights.store import is_official
from .item_notes import item_notes
from .items import aggregate_of
from .measure import Measurements, Meter
from .plan import Plan
from .signatures import sign_derived
from .summaries import OUTSIDE

_CLEAR_LEAN = 0.7


def make_record(plan: Plan, measured: Measurements, meter: Meter) -> RunRecord:
    signed = {column.name: column.signed for column in measured.columns if not column.swept}
    for name, metric in plan.protocol.metrics.items():
        if isinstance(metric, DerivedMetric):
            signed[name] = sign_derived(metric, measured.columns)
    notes = [
        *plan.table.notes,
        *(f"{n}: {note}" for n, s in plan.swaps.items() for note in s.notes),
        *(f"{n}: {note}" for n, s in measured.swaps.items() for note in s.notes),
    ]
    excluded = [reason for reason in measured.reals.exclusions if reason not in (None, OUTSIDE)]
    if plan.rules:
        notes += item_notes(plan, measured.reals.exclusions)
    elif excluded:
        notes.append(
            f"{len(excluded):,} of {len(plan.pairs):,} pairs are excluded for every method, "
            "because a real frame is unreadable, has no upright face or shows another person."
        )
    learners: dict[str, Method | Network] = {
        name: plan.protocol.methods[name] for name in plan.swaps
    }
    notes += [
        f"{name} does not record its training data, so its people are matched by name alone."
        for name, own in (*learners.items(), *plan.protocol.used_networks().items())
        if not own.trained_from() and _people_among(plan, own, None)
    ]
    return RunRecord(
        hifibench=version("hifibench"),
        protocol=plan.protocol.model_dump(mode="json"),
        notes=list(dict.fromkeys(notes)),
        real_codec=measured.reals.codec,
        methods={name: _method(plan, measured, name) for name in plan.swaps},
        columns={
            name: _column(plan, metric, signed[name])
            for name, metric in plan.protocol.metrics.items()
        },
        weights={
            name: part["weights"] for name, part in {"finder": plan.finder, **plan.networks}.items()
        },
        libraries=library_versions(),
        device=measured.reals.device,
        timings=meter.timings,
        computed=meter.computed,
    )


def _column(plan: Plan, metric: Metric, signed: dict[str, Any]) -> ColumnRecord:
    name, kind, official, people, turned = None, None, True, 0, False
    aggregate = metric.aggregate()
    if isinstance(metric, NetworkMetric):
        name, network = metric.network, plan.protocol.network(metric.network)
        kind, people = network.kind, _people_among(plan, network, metric.split)
        official = is_official(network, plan.networks[name]["weights"])
        turned, aggregate = plan.protocol.tests_detector(metric), aggregate_of(plan, metric)
    return ColumnRecord(
        kind=metric.kind,
        label=metric.label(kind),
        unit=metric.unit,
        decimals=metric.decimals,
        higher_is_better=metric.higher_is_better != turned,
        is_ranked=metric.is_ranked,
        tolerance=metric.tolerance,
        settings=metric.describe(),
        network=name,
        network_kind=kind,
        official_weights=official,
        trained_on_people=people,
        aggregate=aggregate,
        signature=key_of(signed),
        signed=signed,
    )


def _method(plan: Plan, measured: Measurements, name: str) -> MethodRecord:
    method, summary = plan.protocol.methods[name], measured.swaps[name]
    counts = Counter(summary.statuses)
    differences = [d for d in summary.target_differences.tolist() if not isnan(d)]
    leans = {
        c.metric.output: measured.results[name][c.id].source_lean
        for c in measured.columns
        if not c.swept
    }
    identity, pose = leans.get("identity"), leans.get("pose")
    return MethodRecord(
        kind=method.kind,
        control=method.is_control(),
        trained_with=_trained_with(plan, method),
        trained_on_people=_people_among(plan, method, None),
        own_sources=method.own_sources,
        cost=method.cost(),
        statuses={status: counts[status] for status in STATUSES},
        codec=summary.codec,
        scale=summary.scale,
        target_difference=median(differences) if differences else None,
        roles_exchanged=identity is not None
        and pose is not None
        and min(1 - identity, pose) > _CLEAR_LEAN,
        # A function's keys are random. Other pixels may differ between devices, and keys do not.
        digest=summary.pixel_digest
        if isinstance(method, Function)
        else key_of(plan.swaps[name].keys),
        codecs=summary.codecs,
        source_copies=summary.source_copies,
        build=method.known.build if isinstance(method, OnnxSwapper) else None,
    )


def _trained_with(plan: Plan, method: Method) -> list[str]:
    names = list(method.helpers())
    if isinstance(method, OnnxSwapper):
        names += [n for n, own in plan.protocol.used_networks().items() if method.embeds_with(own)]
    return list(dict.fromkeys(names))


def _people_among(plan: Plan, learner: Method | Network, split: str | None) -> int:
    """How many scored people it was trained on. A name counts only within one dataset."""
    names, origin = learner.trained_on(), learner.trained_from()
    if not names:
        return 0
    seen = np.array([file_mark(content) in origin for content in plan.contents])
    chosen = in_split(plan.pairs, split)
    scored, pictured = set[str](), set[str]()
    for role, rows in ("target", plan.target_rows), ("source", plan.source_rows):
        people = plan.pairs[f"{role}_identity"]
        scored.update(people[chosen].dropna())
        pictured.update(people[seen[rows]].dropna())
    same_dataset = not origin or plan.table.dataset.kind in origin or pictured & names
    return len(scored & (pictured | names if same_dataset else pictured))
