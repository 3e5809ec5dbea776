"""Tables as a terminal shows them."""

import shutil
import sys
import textwrap

from rich.cells import cell_len

from ..core.text import printable
from ..results.lookup import ResultLookup
from ..results.model import Results
from .summary import Tabulator
from .table import Cell, Table, letters

_GAP = "  "
_PROSE = 100
_SIGNS = {"best": "*", "tied": "~", None: ""}
_ASCII = str.maketrans({"↑": "^", "↓": "v", "─": "-", "×": "x", "−": "-", "→": ">", "é": "e"})


def print_results(results: Results) -> None:
    show(terminal(Tabulator(ResultLookup(results)).summary()))


def show(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        text = text.translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)
    print(text, end="", flush=True)


def terminal(table: Table) -> str:
    """A table too wide for the window continues below. A pipe gets each row on one line."""
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    footnotes = table.footnotes()

    def lines(row: list[Cell]) -> list[list[str]]:
        first = [
            printable(cell.text)
            + _SIGNS[cell.rank]
            + (f" ({letters(cell, footnotes)})" if cell.marks else "")
            for cell in row
        ]
        return [first, [printable(cell.under) for cell in row]]

    parts = [
        [line for row in section for line in lines(row)]
        for section in ([table.headings], *table.sections)
    ]
    widths = [
        max(map(cell_len, column)) + len(_GAP)
        for column in zip(*(line for part in parts for line in part), strict=True)
    ]
    out = [paragraph(table.title)]
    for block in table.blocks(widths, room):
        rule = "─" * (sum(widths[c] for c in block) - len(_GAP))
        out.append("")
        for part in parts:
            padded = (
                "".join(line[c] + " " * (widths[c] - cell_len(line[c])) for c in block)
                for line in part
            )
            out += [*filter(None, map(str.rstrip, padded)), rule]
    notes = [f"({letter}) {mark}" for mark, letter in footnotes.items()]
    out += [paragraph(note, "    ") for note in (*table.remarks("*", "~"), *notes)]
    return "\n".join(out) + "\n"


def paragraph(text: str, indent: str = "") -> str:
    if not sys.stdout.isatty():
        return printable(text)
    width = min(_PROSE, shutil.get_terminal_size().columns)
    return textwrap.fill(printable(text), width, subsequent_indent=indent, break_on_hyphens=False)
