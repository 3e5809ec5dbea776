"""How well each detector catches each method, on clean and on degraded frames."""

from ..core.errors import InputError
from ..results.lookup import Figure, detects, figures
from .summary import Shown, Tabulator, caption, scope, title
from .table import Cell, Table, number


def matrix(tabulator: Tabulator) -> Table:
    """Methods by detectors: AUC or, in a run without it, whatever else judges detection."""
    columns = {n: c for n, c in tabulator.lookup.columns.items() if detects(c)}
    aucs = {n: c for n, c in columns.items() if c.kind in ("auc", "probe_auc")}
    if not columns:
        raise InputError("--table detectors: the run has no detection metric")
    shown = [Shown(title(column), name) for name, column in (aucs or columns).items()]
    rows = tabulator.row_headings()[0].text.removesuffix("s")
    return tabulator.table(f"{rows}s by detectors: {scope(tabulator.lookup)}", shown)


def degradations(tabulator: Tabulator) -> Table:
    lookup = tabulator.lookup
    if (sweeps := lookup.results.sweeps).empty:
        raise InputError("--table degradations: the run's protocol has no `sweep`")
    strengths = sorted(sweeps["strength"].unique())
    sections = []
    for metric, own in sweeps.groupby("metric", sort=False):
        name, column = str(metric), lookup.columns[str(metric)]
        label = Cell(caption(column), marks=tabulator.marks.of_column(name))
        for kind, swept in own.groupby("degradation", sort=False):
            steps = [figures(swept[swept["strength"] == strength]) for strength in strengths]
            rows = []
            for method in swept["method"].unique():
                marks = tabulator.marks.of_figure(method, name)
                clean = lookup.figure(method, name)
                cells = [number(clean.value, column.decimals, clean.interval, marks)]
                for step in steps:
                    figure = step.get((method, name), Figure(None, reason="not measured"))
                    why = tabulator.marks.of_value(method, name, figure)
                    cells.append(number(figure.value, column.decimals, figure.interval, why))
                rows.append([label, Cell(str(kind)), tabulator.name(method), *cells])
            sections.append(rows)
    headings = ["Metric", "Degradation", tabulator.row_headings()[0].text, "Clean"]
    headings += [f"Strength {strength}" for strength in strengths]
    name = f"Under degradation: {scope(lookup)}"
    return Table(name, list(map(Cell, headings)), sections, tabulator.notes(), labels=3)
