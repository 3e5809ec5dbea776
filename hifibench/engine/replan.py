"""A finished run's plan, made again from its record and from the data as they now are."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from ..cache.store import Cache
from ..core.arrays import Array
from ..core.errors import InputError, Problems, some, unknown
from ..core.hashing import key_of
from ..core.plugins import registered
from ..core.settings import validate
from ..metrics.metric import NetworkMetric
from ..protocol.loading import methods_at
from ..protocol.model import Protocol
from ..results.agreement import require_agreement, signed_inputs
from ..results.folder import relocated
from ..results.model import Results
from ..results.paths import is_path
from .plan import Plan, make_plan
from .signatures import sign_inputs

Moved = Mapping[str, str | Path]  # where methods' results are now


class OtherInputs(InputError):
    """The data or the results are not those that a run scored."""


def protocol_of(
    run: Results,
    data: Path | None,
    moved: Moved,
    methods: Collection[str],
    metrics: Collection[str],
) -> Protocol:
    """With these methods and metrics alone."""
    document = relocated(run, run.record.protocol)
    if data and not data.is_dir():
        raise InputError(f"--data: {data} is not a folder")
    if "finder" not in document or document["dataset"]["kind"] not in registered("datasets"):
        raise InputError(
            f"{run.folder or 'the run'} was not made from a dataset that is known here"
        )
    dataset, root = document["dataset"], data or relocated(run, run.record.data)
    found = {"root": root} if root and Path(root).is_dir() else {}  # some sets need no folder
    document["dataset"] = _under(data, dataset) | found
    rows = document["methods"]
    for name in moved.keys() - rows.keys():
        raise InputError(f"--method: {unknown('method', name, rows)}")
    document["methods"] = {
        name: _method(name, rows[name], data, moved.get(name))
        for name in methods
        if rows[name]["kind"] != "items"
    }
    document["metrics"] = {name: document["metrics"][name] for name in metrics}
    used = {metric.get("network") for metric in document["metrics"].values()}
    document["networks"] = {
        n: _under(data, s) for n, s in document["networks"].items() if n in used
    }
    for row in document["methods"].values():
        row["trained_with"] = []
    subject = document["subject"] if document["subject"] in used else None
    swept = [name for name in (document["sweep"] or {}).get("metrics", ()) if name in metrics]
    sweep = document["sweep"] | {"metrics": swept} if swept else None
    return validate(Protocol, document | {"subject": subject, "sweep": sweep}, "the run's protocol")


def plan_of(run: Results, protocol: Protocol, cache: Cache) -> Plan:
    """Raises OtherInputs unless the frames and the stored results are the run's own."""
    limited = any(note.startswith("Partial: limited") for note in run.record.notes)
    try:
        plan = make_plan(protocol, cache, len(run.pairs) if limited else None, Problems())
    except InputError as error:
        advice = "If files have moved, give --data DIR or --method NAME=PATH."
        raise InputError(f"{error}\n{advice}") from None
    pairs = tuple(
        {"pairs": signed["pairs"]} for signed in (signed_inputs(run.record), sign_inputs(plan))
    )
    try:
        require_agreement("the data are not the run's", {"": (pairs[0], pairs[1])}, ({}, {}))
    except InputError as error:
        raise OtherInputs(str(error)) from None
    if other := [
        name
        for name, own in plan.swaps.items()
        if (row := run.record.methods[name]).kind == plan.protocol.methods[name].kind
        and row.digest not in (None, key_of(own.keys))
    ]:
        raise OtherInputs(f"the results of {some(other)} are not those that the run scored")
    return plan


@dataclass(frozen=True)
class PartOfPlan(Plan):
    """Scores some of the pairs, as they are scored among all."""

    part: Array

    @classmethod
    def of(cls, plan: Plan, part: Array) -> PartOfPlan:
        return cls(**{field.name: getattr(plan, field.name) for field in fields(Plan)}, part=part)

    @cached_property
    def scored_pairs(self) -> Array:
        return self.part

    def pairs_of(self, metric: NetworkMetric) -> Array:
        return super().pairs_of(metric) & self.part


def _method(
    name: str, row: dict[str, Any], data: Path | None, path: str | Path | None
) -> dict[str, Any]:
    if path is None:
        if row["kind"] == "function":
            raise InputError(
                f"method {name} was a Python function, whose swaps are not kept; "
                f"save them as files, and give --method {name}=PATH"
            )
        return dict(
            _under(data, row) if "path" not in row or not Path(row["path"]).exists() else row
        )
    given = methods_at(name, path)[name]
    if given["kind"] != row["kind"]:
        return given
    return dict(_under(Path(path).expanduser(), row) | given)


def _under(folder: Path | None, settings: Any) -> Any:
    """With each path that the folder holds under its last names taken from there."""
    if isinstance(settings, dict):
        return {key: _under(folder, value) for key, value in settings.items()}
    if isinstance(settings, list):
        return [_under(folder, value) for value in settings]
    if not (folder and is_path(settings)):
        return settings
    names = Path(settings).parts
    places = (folder.absolute().joinpath(*names[n:]) for n in range(1, len(names)))
    return next((str(place) for place in places if place.exists()), settings)
