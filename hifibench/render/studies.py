"""How well a run's automatic columns agree with the raters of a user study."""

from ..core.errors import InputError
from .summary import Tabulator, scope
from .table import BRACKETS, NULL, Cell, Table, number

_MEANING = (
    "Of two swaps of one pair that a rater told apart, how often the column prefers the same one. "
    "Its ties count half, so 50 is chance. Controls are included, if they were shown."
)


def agreement_tables(tabulator: Tabulator) -> list[Table]:
    """One table, or none if the run is no study or has nothing to set side by side."""
    record = tabulator.lookup.results.record
    if not (study := record.protocol.get("study")) or not study["agreement"]:
        return []
    cells = {
        (row["column"], row["aspect"]): number(row["value"], 1, row["interval"])
        for row in study["agreement"]
        if row["value"] is not None
    }
    absent = Cell(NULL, marks=["No two swaps that raters told apart have values in this column."])
    rows = [
        [Cell(column), *(cells.get((column, aspect), absent) for aspect in study["ask"])]
        for column in dict.fromkeys(row["column"] for row in study["agreement"])
    ]
    under = "simulated" * study["simulated"]
    headings = [Cell("Column"), *(Cell(f"{a.title()} (%)", under) for a in study["ask"])]
    notes = [_MEANING, *[BRACKETS] * any(cell.interval for cell in cells.values()), *record.notes]
    if whole := study["without_pair_values"]:
        notes.append(f"Left out, as they have no value for a single swap: {', '.join(whole)}.")
    return [Table(f"Agreement with raters: {scope(tabulator.lookup)}", headings, [rows], notes)]


def agreement(tabulator: Tabulator) -> Table:
    if not (tables := agreement_tables(tabulator)):
        raise InputError(
            "--table agreement needs a run from `hifibench study score`, with two methods and "
            "an automatic column that has a value for each pair"
        )
    return tables[0]
