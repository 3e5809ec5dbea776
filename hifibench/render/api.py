"""`report`, `compare`, `gate` and `write_baseline`, which the command line calls too."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ..core.errors import InputError, unknown
from ..core.hashing import key_of
from ..results import comparison, series
from ..results.agreement import signed_inputs
from ..results.baseline import Baseline, read_baseline, serialised
from ..results.choices import Chooser
from ..results.folder import load
from ..results.gate import Gate, check_against
from ..results.lookup import ResultLookup
from ..results.merging import merge
from ..results.model import Results
from ..results.pictures import Pictures
from ..results.selection import check_names
from . import decisions, detectors, studies
from .across import across
from .breakdown import examples, slice_tables
from .cross_dataset import cross_table
from .document import Document
from .formats import choose_format, publish, write
from .junit import junit as junit_xml
from .layout import Layout
from .over_time import worst_clips
from .papers import layouts, paper_table
from .statement import statement
from .summary import Tabulator
from .table import Table

if TYPE_CHECKING:
    from .canvas import Plot

Run = Results | str | Path


@dataclass(frozen=True)
class Compared:
    """What `compare` found."""

    text: str  # in the chosen format
    table: pd.DataFrame  # the differences or, for a series, the pick's figures on held-out pairs
    picked: str | None = None


def report(
    *runs: Run,
    table: str | None = None,
    format: str | None = None,
    out: str | Path | None = None,
    quoted: bool = False,
    data: str | Path | None = None,
    methods: Mapping[str, str | Path] | None = None,
    faces: bool = True,
    intervals: bool = True,
    rows: Sequence[str] = (),
    columns: Sequence[str] = (),
    caption: str | None = None,
    label: str | None = None,
) -> str:
    """Return the report of some runs, merged, and write it to `out`.

    Args:
        table: one table by name. By default, the summary with the protocol's paragraph.
        format: terminal, md, latex, csv, html, or pdf for the figures. By default, as `out` ends.
        quoted: add the rows that a paper prints to its table.
        data, methods: where the dataset and, by method, the results are now, for the faces.
        faces, intervals: whether to show them.
        rows, columns: the methods and metrics to show, in order. Ranks are among those rows.
        caption, label: the table's title, and its key for LaTeX's `ref`.
    """
    format, opened = choose_format(format, out), [_open(run) for run in runs]
    if not opened:
        raise InputError("report needs a run")
    papers = [*layouts(), "cross-dataset"]
    if table not in (None, "protocol", *_TABLES, *papers):
        raise InputError(
            f"--table: {unknown('table', str(table), ['protocol', *_TABLES, *papers])}"
        )
    root = None if data is None else Path(data).expanduser().absolute()
    if root and not root.is_dir():
        raise InputError(f"--data: {data} is not a folder")
    moved = {name: Path(path).expanduser().absolute() for name, path in (methods or {}).items()}
    for name, path in moved.items():
        if not path.exists():
            raise InputError(f"--method {name}: {path} does not exist")
    if quoted and table not in papers:
        raise InputError(f"--quoted needs a paper's --table: {', '.join(papers)}")
    layout = Layout(_names(rows), _names(columns), caption, label, intervals, format == "latex")
    if table == "cross-dataset":
        if rows or columns:
            raise InputError("--table cross-dataset takes neither --row nor --column")
        document = Document(table, [cross_table(opened, quoted)])
    elif table in layouts():
        document = Document(table, _paper_tables(opened, table, quoted, layout))
    elif table:
        tabulator = layout.tabulator(merge(opened))
        document = (
            Document(table, [], statement(tabulator.lookup))
            if table == "protocol"
            else Document(table, [_TABLES[table](tabulator)])
        )
    else:
        check_names("--method", "method", list(moved), (merged := merge(opened)).record.methods)
        tabulator = layout.tabulator(merged)
        shown = faces and format == "html"
        pictures = Pictures(tabulator.lookup.results, root, moved) if shown else None
        document = _whole(tabulator, format, pictures)
    return publish(layout.apply(document), format, out)


def compare(
    first: Run,
    second: Run | None = None,
    *,
    methods: Sequence[str] = (),
    pick: str | None = None,
    pick_on: str | None = None,
    report_on: str | None = None,
    format: str | None = None,
    out: str | Path | None = None,
) -> Compared:
    """Compare methods pair by pair, or pick the best of a series of checkpoints.

    Args:
        methods: the reference and those to compare with it, or one pattern such as "step-*".
        pick: the metric that picks a checkpoint.
        pick_on, report_on: the pairs for each purpose, as COLUMN=VALUE.
    """
    format = choose_format(format, out)
    runs = [_open(run) for run in (first, second) if run is not None]
    names = _names(methods)
    if steps := _series(runs, names):
        lookup = ResultLookup(merge(runs))
        chosen, tabulator = series.pick(lookup, steps, pick, pick_on, report_on), Tabulator(lookup)
        tables = [
            decisions.steps_table(tabulator, steps, chosen),
            decisions.pick_table(tabulator, chosen),
        ]

        def curves() -> Iterator[Plot]:
            from .plots import step_curves

            return step_curves(lookup, steps, chosen.method)

        text = publish(Document("Checkpoints", tables, plots=curves), format, out)
        return Compared(text, chosen.table, chosen.method)
    if pick or pick_on or report_on:
        raise InputError("--pick, --pick-on and --report-on need a series: --method 'step-*'")
    found = comparison.compare(runs, names)
    tables = [decisions.differences(found), *decisions.largest_changes(found) * (format != "csv")]
    return Compared(publish(Document("Comparison", tables), format, out), found.table)


def gate(
    run: Run, baseline: Run, *, junit: str | Path | None = None, summary: str | Path | None = None
) -> Gate:
    """Check a run against a baseline file or another run; see `.passed` and `.failures`.

    Args:
        junit, summary: where to write the checks as JUnit XML and as Markdown.
    """
    results = _open(run)
    held = (
        Baseline.of(baseline)
        if isinstance(baseline, Results)
        else read_baseline(Path(baseline).expanduser())
    )
    checked = check_against(results, held)
    if junit is not None:
        write(junit, junit_xml(checked).encode())
    if summary is not None:
        publish(Document("Gate", [decisions.gate_table(checked)]), "md", summary)
    return checked


def write_baseline(run: Run, out: str | Path) -> None:
    """Write the small file that `gate` needs of a run."""
    write(out, serialised(_open(run)))


def _open(run: Run) -> Results:
    return run if isinstance(run, Results) else load(run)


def _names(given: Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _whole(tabulator: Tabulator, format: str, pictures: Pictures | None) -> Document:
    lookup = tabulator.lookup

    def figures() -> Iterator[Plot]:
        from . import plots

        if format == "pdf":  # the page draws intervals in its table
            yield from plots.intervals(lookup)
        for draw in (
            plots.trade_off,
            plots.shape_errors,
            plots.roc_curves,
            plots.degradation_curves,
        ):
            yield from draw(lookup)
        for steps in series.find_series(() if lookup.is_labelled else lookup.methods).values():
            yield from plots.step_curves(lookup, steps)

    tables = [] if format == "pdf" else [tabulator.summary()]
    tables += studies.agreement_tables(tabulator) * (format in ("terminal", "md", "html"))
    document = Document(lookup.results.record.protocol["name"], tables, statement(lookup), figures)
    if format != "html":
        return document
    chooser = Chooser(lookup.results.record, lookup.results.pairs, lookup.results.samples)
    return replace(
        document,
        slices=slice_tables(tabulator),
        clips=worst_clips(lookup, chooser, pictures),
        across=across(lookup, chooser, pictures),
        examples=examples(lookup, pictures),
    )


def _paper_tables(runs: list[Results], name: str, quoted: bool, layout: Layout) -> list[Table]:
    """A paper's table of several datasets takes a run of each, and ranks them apart."""
    apart: dict[str, list[Results]] = {}
    for run in runs:
        several = len(layouts()[name].datasets) > 1
        apart.setdefault(key_of(several and signed_inputs(run.record)["pairs"]), []).append(run)
    return [
        paper_table(
            layout.tabulator(merge(group), all_columns=True),
            name,
            quoted and position == len(apart),
        )
        for position, group in enumerate(apart.values(), 1)
    ]


def _slices(tabulator: Tabulator) -> Table:
    if not (tables := slice_tables(tabulator)):
        raise InputError("--table slices: the run has no per-pair metric, or nothing to slice by")
    return replace(tables[0], title="Slices", sections=[s for t in tables for s in t.sections])


def _series(runs: list[Results], names: list[str]) -> dict[str, int] | None:
    """The series that a pattern names or, if no method is named, the only one in a run."""
    if ResultLookup(runs[0]).is_labelled:  # its rows are data, whatever they are called
        return None
    methods = [name for run in runs for name in run.record.methods]
    if len(names) == 1 and "*" in names[0] and names[0] not in methods:
        return series.steps_of(merge(runs).record.methods, names[0])
    found = list(series.find_series(methods).values())
    return found[0] if len(found) == len(runs) == 1 and not names else None


_TABLES: dict[str, Callable[[Tabulator], Table]] = {
    "summary": Tabulator.summary,
    "slices": _slices,
    "detectors": detectors.matrix,
    "degradations": detectors.degradations,
    "agreement": studies.agreement,
}
