"""Several runs as one, where their signatures agree."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from ..core.errors import InputError, some
from .agreement import Signed, dataset_settings, require_agreement, signed_inputs
from .lookup import figures, terms
from .model import ColumnRecord, Results

_KEYS = {
    "summary": ["method", "metric"],
    "details": ["method", "pair_id"],
    "replicates": ["method", "metric"],
    "sweeps": ["method", "metric", "degradation", "strength"],
    "thumbnails": ["method", "pair_id", "example"],
}
_WIDE = ("samples", "references")  # with a column for each metric


def labels(runs: Sequence[Results]) -> list[str]:
    """The shortest of the folders' names, their paths and their positions that tells runs apart."""
    folders = [run.folder for run in runs if run.folder]
    for names in [folder.resolve().name for folder in folders], list(map(str, folders)):
        if len(set(names)) == len(runs):
            return names
    return [f"run {position}" for position in range(1, len(runs) + 1)]


def require_comparable(first: Results, second: Results, subject: str) -> None:
    a, b = first.record, second.record
    shared: dict[str, tuple[Signed, Signed]] = {
        n: (c.signed, b.columns[n].signed) for n, c in a.columns.items() if n in b.columns
    }
    require_agreement(
        subject,
        shared or {"": (signed_inputs(a), signed_inputs(b))},
        (dataset_settings(a), dataset_settings(b)),
    )


def require_same_fakes(
    refusal: str, run: Results, digests: Mapping[str, tuple[str | None, str | None]]
) -> list[str]:
    """Versions of a detector under test must see the same results. Returns notes for the report."""
    if not (subject := run.record.protocol.get("subject")):
        return []
    if other := [name for name, (a, b) in digests.items() if a and b and a != b]:
        raise InputError(
            f"{refusal}: the detector under test, {subject}, was scored on other fakes "
            f"({some(other)}). Score both versions on the same results."
        )
    if unknown := [name for name, both in digests.items() if not all(both)]:
        return [f"One side has no digest of {some(unknown)}, so its fakes may be other ones."]
    return []


def aligned(run: Results, known: dict[str, ColumnRecord]) -> Results:
    """Give columns the names under which their signatures are known already."""
    own = run.record.columns
    free = {column.signature: name for name, column in known.items() if name not in own}
    names = {
        name: free.pop(column.signature)
        for name, column in own.items()
        if name not in known and column.signature in free
    }
    columns = {}
    for name, column in own.items():
        if column.kind == "overall":
            weights = {names.get(term, term): w for term, w in terms(name, column).items()}
            column = column.model_copy(update={"settings": column.settings | {"terms": weights}})
        columns[names.get(name, name)] = column
    tables = {table: getattr(run, table).rename(columns=names) for table in _WIDE}
    run = replace(run, record=run.record.model_copy(update={"columns": columns}), **tables)
    return _renamed(run, "metric", names)


def merge(runs: Sequence[Results]) -> Results:
    """A method that two runs scored alike is one row. Other namesakes take their run's name."""
    if len(runs) == 1:
        return runs[0]
    names, columns, ready = labels(runs), dict[str, ColumnRecord](), list[Results]()
    for label, given in zip(names, runs, strict=True):
        run = aligned(given, columns)
        for earlier_label, earlier in zip(names, ready, strict=False):
            require_comparable(earlier, run, f"cannot merge {earlier_label} with {label}")
        for name, column in run.record.columns.items():
            columns[name] = _cautious(columns.get(name, column), column)
        ready.append(run)
    ready = _with_distinct_methods(ready, names)
    records = [run.record for run in ready]
    notes = [note for record in records for note in record.notes]
    subjects = [r.weights[r.protocol["subject"]] for r in records if r.protocol.get("subject")]
    if any(weights != subjects[0] for weights in subjects):
        notes.append("The detector under test differs between the merged runs.")
    protocol = records[0].protocol | {
        "name": " + ".join(dict.fromkeys(record.protocol["name"] for record in records)),
        "min_coverage": max(record.protocol["min_coverage"] for record in records),
    }
    record = records[0].model_copy(
        update={
            "protocol": protocol,
            "notes": list(dict.fromkeys(notes)),
            "methods": {name: method for r in records for name, method in r.methods.items()},
            "columns": columns,
        }
    )

    def stacked(table: str) -> pd.DataFrame:
        parts: list[pd.DataFrame] = [getattr(run, table) for run in ready]
        return pd.concat(parts, ignore_index=True)

    tables = {table: stacked(table).drop_duplicates(keys) for table, keys in _KEYS.items()}
    for table in _WIDE:
        tables[table] = stacked(table).groupby(_KEYS["details"], sort=False).first().reset_index()
    return Results(record, ready[0].pairs, **tables, folder=None)


def _cautious(first: ColumnRecord, second: ColumnRecord) -> ColumnRecord:
    """A detector under test may differ between runs; keep the marks of either."""
    return first.model_copy(
        update={
            "official_weights": first.official_weights and second.official_weights,
            "trained_on_people": max(first.trained_on_people, second.trained_on_people),
        }
    )


def _with_distinct_methods(runs: list[Results], labels: list[str]) -> list[Results]:
    seen = Counter(name for run in runs for name in run.record.methods)
    clashing = {
        name for name, times in seen.items() if times > 1 and not _is_one_method(name, runs)
    }
    distinct = []
    for label, run in zip(labels, runs, strict=True):
        names = {name: f"{name} ({label})" for name in clashing}
        methods = {names.get(name, name): method for name, method in run.record.methods.items()}
        run = replace(run, record=run.record.model_copy(update={"methods": methods}))
        distinct.append(_renamed(run, "method", names))
    return distinct


def _is_one_method(name: str, runs: list[Results]) -> bool:
    holders = [run for run in runs if name in run.record.methods]
    # These two depend on the metrics of the run and on the machine, not on the swaps.
    looks = [
        r.record.methods[name].model_dump(exclude={"roles_exchanged", "cost"}) for r in holders
    ]
    values = {
        (metric, figure.value)
        for run in holders
        for (method, metric), figure in figures(run.summary).items()
        if method == name
    }
    return all(look == looks[0] for look in looks) and len(values) == len(dict(values))


def _renamed(run: Results, key: str, names: dict[str, str]) -> Results:
    tables = {name: getattr(run, name) for name in (*_KEYS, *_WIDE)}
    return replace(
        run, **{name: table.replace({key: names}) for name, table in tables.items() if names}
    )
