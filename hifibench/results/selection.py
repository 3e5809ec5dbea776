"""A run with only some of its methods and columns, so that ranks and marks are of those alone."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from ..core.errors import InputError, unknown
from .lookup import terms
from .model import Results


def check_names(option: str, what: str, names: Sequence[str], valid: Iterable[str]) -> None:
    known = list(valid)
    for position, name in enumerate(names):
        if name not in known:
            raise InputError(f"{option}: {unknown(what, name, known)}")
        if name in names[:position]:
            raise InputError(f"{option} {name} is given twice")


def selected(run: Results, methods: Sequence[str] = (), columns: Sequence[str] = ()) -> Results:
    """In the given order; all where none is named. Overall keeps its terms, after the others."""
    if not methods and not columns:
        return run
    record = run.record
    methods, columns = methods or list(record.methods), columns or list(record.columns)
    needed = [*columns, *(term for name in columns for term in terms(name, record.columns[name]))]
    of_others = tuple(f"{name}: " for name in record.methods if name not in methods)
    changes = {
        "methods": {name: record.methods[name] for name in methods},
        "columns": {name: record.columns[name] for name in needed},
        "notes": [note for note in record.notes if not note.startswith(of_others)],
    }
    tables: dict[str, Any] = {}
    for field in fields(run):
        if isinstance(table := getattr(run, field.name), pd.DataFrame) and field.name != "pairs":
            kept = table["method"].isin(methods)
            if "metric" in table:
                kept &= table["metric"].isin(needed) | table["metric"].isna()
            tables[field.name] = table[kept]
    return replace(run, record=record.model_copy(update=changes), **tables)
