"""The AUCs of several labelled runs, by the set and the detector that they are of."""

from collections import defaultdict
from collections.abc import Sequence

from ..core.errors import InputError
from ..core.hashing import key_of
from .agreement import signed_inputs
from .labelled import set_name, set_rows
from .lookup import ResultLookup
from .merging import labels
from .ranking import Entry

type BySet = dict[str, dict[str, dict[str, Entry]]]  # by set, level and detector


def by_set(lookups: Sequence[ResultLookup]) -> BySet:
    """Namesakes that differ, in their items or in their weights, take their run's name."""
    entries = [
        (label, Entry(lookup, row, metric))
        for label, lookup in zip(labels([own.results for own in lookups]), lookups, strict=True)
        for row in set_rows(lookup)
        for metric, column in lookup.columns.items()
        if column.kind == "auc" and not (column.settings["split"] or column.settings["degradation"])
    ]
    sets = _distinct([(label, *_set(entry)) for label, entry in entries])
    detectors = _distinct([(label, *_detector(entry)) for label, entry in entries])
    found: BySet = {}
    for name, detector, (_, entry) in zip(sets, detectors, entries, strict=True):
        level = entry.lookup.columns[entry.metric].settings["level"]
        first = found.setdefault(name, {}).setdefault(level, {}).setdefault(detector, entry)
        if _value(first) != _value(entry):
            raise InputError(f"the runs give {detector} two figures on {name}; rename one detector")
    return found


def _value(entry: Entry) -> float | None:
    value = entry.lookup.figure(entry.method, entry.metric).value
    return value and round(value, 2)


def _set(entry: Entry) -> tuple[str, str]:
    return set_name(entry.lookup, entry.method), key_of(signed_inputs(entry.lookup.results.record))


def _detector(entry: Entry) -> tuple[str, str]:
    """A detector that ran elsewhere has a table for each set, so it is known by its name."""
    column, record = entry.lookup.columns[entry.metric], entry.lookup.results.record
    name, signed = str(column.network), column.signed["network"]
    if column.network_kind == "scores":
        return name, ""
    return name, key_of(signed, record.weights[name])


def _distinct(things: Sequence[tuple[str, str, str]]) -> list[str]:
    """From each one's run, name and identity."""
    runs: dict[str, dict[str, str]] = defaultdict(dict)
    for run, name, identity in things:
        runs[name].setdefault(identity, run)
    return [
        name if len(runs[name]) == 1 else f"{name} ({runs[name][identity]})"
        for _, name, identity in things
    ]
