"""A table as CSV: unrounded figures, then their intervals, then what footnotes would say."""

import csv
import io

from ..core.text import printable
from .table import NULL, Cell, Table


def spreadsheet(table: Table) -> str:
    names = [f"{cell.text} {cell.under}".strip() for cell in table.headings]
    bounded = [c for c in range(len(names)) if any(row[c].interval for row in table.rows)]
    header = [*names, *(f"{names[c]} {end}" for c in bounded for end in ("low", "high")), "Notes"]
    lines: list[list[str | float | None]] = [list(header)]
    for row in table.rows:
        bounds = [end for c in bounded for end in row[c].interval or (None, None)]
        lines.append([*map(_content, row), *bounds, " ".join([*_notes(table, row), *table.notes])])
    text = io.StringIO()
    # Quoting all text keeps it in one cell whichever separator the spreadsheet expects.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_inert(v) if isinstance(v, str) else v for v in line] for line in lines)
    return text.getvalue()


def _content(cell: Cell) -> str | float | None:
    return cell.value if cell.value is not None else None if cell.text == NULL else cell.text


def _notes(table: Table, row: list[Cell]) -> list[str]:
    about: dict[str, list[str]] = {}
    ranks = {"best": ["Best."], "tied": ["Not significantly worse than the best."], None: []}
    for heading, cell in list(zip(table.headings, row, strict=True))[table.labels :]:
        for mark in (*ranks[cell.rank], *heading.marks, *cell.marks):
            about.setdefault(mark, []).append(f"{heading.text} {heading.under}".strip())
    own = [mark for cell in row[: table.labels] for mark in cell.marks]
    return own + [f"{'; '.join(columns)}: {mark}" for mark, columns in about.items()]


def _inert(text: str) -> str:
    """An apostrophe stops a spreadsheet from reading text as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
