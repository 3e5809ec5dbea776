"""What all figures share: their style, a look for each method, and SVG or PDF output."""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..core.text import printable
from ..results.lookup import ResultLookup

# Okabe and Ito's colours, which stay apart for colour-blind readers, and three of Tol's.
_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#332288",
    "#882255",
    "#999933",
    "#000000",
)
_MARKERS = "osD^vP<X>p"
_DASHES = ("--", ":", "-.")
_ACROSS = 4
_LONGEST_NAME = 40
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "lines.linewidth": 1.2,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "text.parse_math": False,  # names may hold $
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "hifibench",
}


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    figure: Figure


@contextmanager
def styled() -> Iterator[None]:
    """Figures must be drawn and saved inside this."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def look(lookup: ResultLookup, method: str, **changes: Any) -> dict[str, Any]:
    """Keywords for Axes.plot. Controls are grey, hollow and dashed."""
    control = lookup.methods[method].control
    index = [name for name, m in lookup.methods.items() if m.control == control].index(method)
    style = {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}
    if control:
        style |= {"color": "#777777", "markerfacecolor": "white", "linestyle": _DASHES[index % 3]}
    return style | changes


def label(lookup: ResultLookup, method: str) -> str:
    record, name = lookup.methods[method], printable(method)
    if len(name) > _LONGEST_NAME:
        name = f"{name[: _LONGEST_NAME // 2]}…{name[-_LONGEST_NAME // 2 :]}"
    # Rounded down, so that a row with one pair missing does not read 100%.
    share = f" ({int(1000 * record.coverage) / 10:g}% scored)" if record.coverage < 1 else ""
    return name + (" (control)" if record.control else "") + share


def panels(
    count: int, size: tuple[float, float] = (2.5, 2.4), across: int = _ACROSS, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """A grid of axes, each about `size` inches."""
    rows = -(-count // across)
    columns = -(-count // rows)
    figure = Figure((max(4.4, size[0] * columns), size[1] * rows), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for spare in grid[count:]:
        spare.remove()
    return figure, grid[:count]


def add_legend(
    figure: Figure, lookup: ResultLookup, methods: Iterable[str], **changes: Any
) -> None:
    names = {method: label(lookup, method) for method in methods}
    handles = [Line2D([], [], **look(lookup, method, **changes)) for method in names]
    width, height = figure.get_size_inches()
    across = max(1, min(len(names), int(width / (0.7 + 0.065 * max(map(len, names.values()))))))
    figure.set_size_inches(width, height + 0.18 * -(-len(names) // across))
    figure.legend(handles, list(names.values()), loc="outside lower center", ncols=across)


def svg(plot: Plot) -> bytes:
    content = io.BytesIO()
    plot.figure.savefig(content, format="svg", metadata={"Date": None, "Creator": None})
    return content.getvalue()


def pdf(plots: Sequence[Plot]) -> bytes:
    """A page for each figure, cut to its size, for \\includegraphics[page=N]."""
    from matplotlib.backends.backend_pdf import PdfPages

    content = io.BytesIO()
    with PdfPages(content, metadata={"CreationDate": None}) as pages:
        for plot in plots:
            pages.savefig(plot.figure)
    return content.getvalue()
