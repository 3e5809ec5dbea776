"""`report`, `grid`, `cite`, `compare`, `gate` and `baseline`."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import InputError
from .scoring import named_paths

_Run = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
_Runs = Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")]
_Format = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="terminal, md, latex, csv, html, or pdf for the figures. Default: as --out ends.",
    ),
]
_Data = Annotated[Path | None, typer.Option(metavar="DIR", help="Where the dataset is now.")]
_Moved = Annotated[
    list[str] | None, typer.Option(metavar="NAME=PATH", help="Where a method's results are now.")
]
_Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Default: standard output.")]


def report(
    runs: _Runs,
    table: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="hififace-1, hififace-2, faceinpainter-1, faceinpainter-3, faceinpainter-4, "
            "summary, slices, detectors, degradations, cross-dataset, agreement, or protocol for "
            "a paragraph that states it.",
        ),
    ] = None,
    format: _Format = None,
    out: _Out = None,
    quoted: Annotated[
        bool, typer.Option("--quoted", help="Add the rows that the paper prints.")
    ] = False,
    data: _Data = None,
    method: _Moved = None,
    faces: Annotated[bool, typer.Option(help="Show the example pairs' faces in HTML.")] = True,
    intervals: Annotated[bool, typer.Option(help="Show intervals in the tables.")] = True,
    row: Annotated[
        list[str] | None,
        typer.Option(metavar="METHOD", help="Show these, in this order, ranked among themselves."),
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="METRIC", help="Show these, in this order.")
    ] = None,
    caption: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The table's title, as plain text.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The table's \\label in LaTeX.")
    ] = None,
) -> None:
    """Make a table or a visual report of one run, or of several merged."""
    from ..render import api

    text = api.report(
        *runs,
        table=table,
        format=format,
        out=out,
        quoted=quoted,
        data=data,
        methods=named_paths(method or []),
        faces=faces,
        intervals=intervals,
        rows=row or (),
        columns=column or (),
        caption=caption,
        label=label,
    )
    _deliver(text, format, out)


def grid(
    run: _Run,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .pdf or .png to write.")],
    data: _Data = None,
    method: _Moved = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="METHOD", help="Show these, in this order.")
    ] = None,
    pair: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Show these, in this order.")
    ] = None,
    pick: Annotated[
        str | None, typer.Option(metavar="HOW", help="random (default), best, worst or disputed.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="METRIC", help="What picks. Default: ID similarity.")
    ] = None,
    of: Annotated[
        str | None,
        typer.Option(metavar="METHOD", help="Whose best or worst. Default: the mean of all."),
    ] = None,
    count: Annotated[int | None, typer.Option(metavar="N", help="Of pairs. Default: 6.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, metavar="N", help="Default: 0.")] = None,
    caption: Annotated[bool, typer.Option(help="Draw the caption under the faces.")] = True,
) -> None:
    """Draw the figure of source, target and each method's swap, and print its caption."""
    from .. import qualitative
    from ..render.terminal import paragraph, show

    words = qualitative.grid(
        run,
        out,
        data=data,
        methods=named_paths(method or []),
        only=only or (),
        pairs=pair or (),
        pick=pick,
        by=by,
        of=of,
        count=count,
        seed=seed,
        caption=caption,
    )
    show(paragraph(words) + "\n")
    _deliver("", None, out)


def cite(runs: _Runs, out: _Out = None) -> None:
    """Give BibTeX for the datasets, networks, metrics and methods that a run used."""
    from .. import citations

    _deliver(citations.cite(*runs, out=out), "terminal", out)


def compare(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN [RUN]", help="One run or two.")],
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="The reference, then those to compare with it; or a series, as 'step-*'.",
        ),
    ] = None,
    pick: Annotated[
        str | None, typer.Option(metavar="METRIC", help="What picks the best of a series.")
    ] = None,
    pick_on: Annotated[
        str | None, typer.Option(metavar="COLUMN=VALUE", help="The pairs that pick it.")
    ] = None,
    report_on: Annotated[
        str | None, typer.Option(metavar="COLUMN=VALUE", help="The pairs to report it on.")
    ] = None,
    format: _Format = None,
    out: _Out = None,
) -> None:
    """Test the differences between two runs or methods, or pick the best checkpoint."""
    from ..render import api

    if len(runs) > 2:
        raise InputError(f"compare takes one run or two, not {len(runs)}")
    found = api.compare(
        *runs,
        methods=method or (),
        pick=pick,
        pick_on=pick_on,
        report_on=report_on,
        format=format,
        out=out,
    )
    _deliver(found.text, format, out)


def gate(
    run: _Run,
    baseline: Annotated[
        Path, typer.Option(metavar="RUN", help="A run folder, or a file from `hifibench baseline`.")
    ],
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    summary: Annotated[Path | None, typer.Option(metavar="FILE", help="Write Markdown.")] = None,
) -> None:
    """Exit with status 1 if a run is worse than its baseline."""
    from ..render import api
    from ..render.decisions import gate_table
    from ..render.terminal import show, terminal

    checked = api.gate(run, baseline, junit=junit, summary=summary)
    show(terminal(gate_table(checked)))
    if not checked.passed:
        raise typer.Exit(1)


def baseline(
    run: _Run, out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON file to write.")]
) -> None:
    """Write what `gate` needs of a run to a file small enough to commit."""
    from ..render.api import write_baseline

    write_baseline(run, out)
    _deliver("", None, out)


def _deliver(text: str, format: str | None, out: Path | None) -> None:
    from ..core.progress import log
    from ..render.formats import choose_format
    from ..render.terminal import show

    if out is None or (text and choose_format(format, out) == "pdf"):
        show(text)
    if out is not None:
        faces = " It shows faces; --no-faces leaves them out." * ("data:image/jpeg" in text)
        log.info("Wrote %s.%s", out, faces)


COMMANDS = (report, grid, cite, compare, gate, baseline)
