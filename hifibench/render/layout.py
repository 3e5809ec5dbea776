"""What an author decides about a report's tables: their rows, columns, caption and label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..core.errors import InputError
from ..results.lookup import ResultLookup
from ..results.model import Results
from ..results.selection import check_names, selected
from .document import Document
from .summary import Shown, Tabulator
from .table import Cell, Table


@dataclass(frozen=True)
class Layout:
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    caption: str | None = None
    label: str | None = None
    intervals: bool = True
    terse: bool = False  # without a column of coverage that says only that nothing is missing

    def __post_init__(self) -> None:
        # No escape works inside \label.
        if self.label is not None and not re.fullmatch(r"[\w:./+-]+", self.label, re.ASCII):
            raise InputError(f"--label {self.label}: use letters, digits and _ : . / + -")

    def tabulator(self, run: Results, all_columns: bool = False) -> Tabulator:
        """A paper's layout needs `all_columns`, or it would call the others not measured."""
        columns = () if all_columns else self.columns
        check_names("--row", "method", self.rows, run.record.methods)
        check_names("--column", "column", columns, run.record.columns)
        return _Naming(ResultLookup(selected(run, self.rows, columns)), self.terse)

    def apply(self, document: Document) -> Document:
        tables = [self._arranged(table) for table in document.tables]
        names = [cell.name for table in document.tables for cell in table.headings if cell.name]
        if names:
            check_names("--column", "column", self.columns, dict.fromkeys(names))
        if self.caption is not None:  # several tables must still be told apart
            tables = [
                replace(table, title=self.caption + f" ({table.title})" * (len(tables) > 1))
                for table in tables
            ]
        tables[:1] = [replace(table, label=self.label) for table in tables[:1]]
        return replace(document, tables=tables, slices=list(map(self._arranged, document.slices)))

    def _arranged(self, table: Table) -> Table:
        table = table.with_columns(self.columns) if self.columns else table
        return table if self.intervals else table.without_intervals()


class _Naming(Tabulator):
    """Gives each heading the name by which its column is chosen."""

    def __init__(self, lookup: ResultLookup, terse: bool) -> None:
        super().__init__(lookup)
        self._terse = terse

    def table(self, name: str, shown: list[Shown], coverage: bool = False) -> Table:
        return super().table(name, shown, coverage and not self._terse)

    def heading(self, shown: Shown, ranked: bool = True) -> Cell:
        name = shown.metric or shown.heading.rstrip(" ↑↓")
        return replace(super().heading(shown, ranked), name=name)
