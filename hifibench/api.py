"""`hifibench.run`, which the command line calls too."""

from __future__ import annotations  # so that signatures can be read without torch

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .cache.store import Cache
from .core.errors import InputError, Problems
from .engine.measure import Meter, assist, measure
from .engine.options import Options
from .engine.plan import make_plan
from .engine.record import make_record
from .engine.tables import make_tables
from .methods.function import Function
from .methods.method import Method
from .networks.module import Detector
from .protocol.loading import load_protocol, methods_at, select
from .protocol.model import Protocol
from .results.folder import check_destination, save
from .results.model import Results

if TYPE_CHECKING:
    from torch import nn

MethodLike = str | Path | Method | Mapping[str, Any] | Callable[..., Any]


def run(
    protocol: str | Path | Mapping[str, Any],
    *,
    data: str | Path | None = None,
    methods: Mapping[str, MethodLike] | None = None,
    detectors: Mapping[str, nn.Module | Detector] | None = None,
    only: Iterable[str] = (),
    skip: Iterable[str] = (),
    set: Mapping[str, Any] | None = None,
    limit: int | None = None,
    out: str | Path | None = None,
    device: str = "auto",
    batch_size: int | None = None,
    workers: int | None = None,
    cache: bool = True,
) -> Results:
    """Score a protocol's methods. Raises InputError for bad or missing input.

    Args:
        protocol: a file, a built-in name, or a mapping with a protocol's keys.
        data: the dataset's root.
        methods: further rows by name. Each is a folder, zip or checkpoint, a mapping of method
            settings, a torch module, or a function from source and target RGB arrays to the swap
            (see Function for both).
        detectors: torch modules by name (see Detector). One that no metric of the protocol names
            gets the column `<name>_auc`.
        only, skip: names of methods and metrics.
        set: values by dotted key, such as {"dataset.compression": "c40"}.
        limit: take whole groups until there are this many pairs.
        out: the run folder to write. By default none is written.
        device: auto, cpu, cuda or cuda:N.
        batch_size, workers: chosen automatically. They change speed and memory, not results.
        cache: false computes everything anew, and keeps nothing.
    """
    chosen = select(resolve(protocol, data, methods, (set or {}).items(), detectors), only, skip)
    folder = None if out is None else Path(out).expanduser()
    return run_protocol(chosen, limit, folder, Options(device, batch_size, workers, cache=cache))


def resolve(
    protocol: str | Path | Mapping[str, Any],
    data: str | Path | None,
    methods: Mapping[str, MethodLike] | None,
    changes: Iterable[tuple[str, Any]],
    detectors: Mapping[str, nn.Module | Detector] | None = None,
) -> Protocol:
    rows: dict[str, Any] = {}
    for name, method in (methods or {}).items():
        if isinstance(method, str | Path):
            rows |= methods_at(name, method)
        elif fault := _why_no_method(method):
            raise InputError(
                f"method {name}: {fault}. Give a path, a function, or a torch module with its "
                "weights loaded"
            )
        else:
            rows[name] = Function(method) if callable(method) else method
    root = [] if data is None else [("dataset.root", data)]
    networks = {
        name: module if isinstance(module, Detector) else Detector(module)
        for name, module in (detectors or {}).items()
    }
    return load_protocol(protocol, [*changes, *root], rows, networks)


def _why_no_method(given: object) -> str | None:
    if isinstance(given, type):
        return f"{given.__name__} is a class, not an instance of it"
    if isinstance(given, Mapping):
        if "kind" not in given and any(hasattr(value, "shape") for value in given.values()):
            return "a state dict does not say which network it is for"
    elif not (given is None or callable(given) or isinstance(given, Method)):
        return f"it is of type {type(given).__name__}"
    return None


def run_protocol(
    protocol: Protocol, limit: int | None, out: Path | None, options: Options
) -> Results:
    problems, meter = Problems(), Meter()
    options.check(problems)
    if limit is not None and limit < 1:
        problems.add(f"limit must be at least 1, not {limit}")
    if not (protocol.methods or protocol.dataset.is_labelled):
        problems.add("there is no method to score; add one with --method NAME=PATH")
    if not protocol.metrics:
        problems.add("there is no metric to compute")
    with problems.collect():
        if out is not None:
            check_destination(out)
    with Cache(options.cache) as cache:
        with meter.timing("total"):
            with meter.timing("checks"):
                plan = make_plan(protocol, cache, limit, problems)
            measured = measure(plan, cache, options, meter)
        record = make_record(plan, measured, meter)
        results = Results(record, **make_tables(plan, measured, record, cache), folder=None)
        return results if out is None else save(results, out, protocol.dataset.folder, cache)


def assist_run(protocol: Protocol, limit: int | None, options: Options) -> None:
    """What torchrun's other ranks do while the first is in `run_protocol`."""
    with Cache(options.cache) as cache:
        assist(lambda: make_plan(protocol, cache, limit, Problems()), cache, options)
