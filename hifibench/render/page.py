"""A document as one HTML file that needs no network."""

from base64 import b64encode
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from ..core.text import printable
from .canvas import styled, svg
from .document import Document
from .table import Table, letters


def page(document: Document) -> str:
    with styled():
        plots = [(plot, svg(plot)) for plot in document.plots()]
    script = Markup(_text("report.js"))
    return filled(
        "report.html.jinja", document=document, plots=plots, script=script, scales=_scales
    )


def filled(template: str, **values: Any) -> str:
    """A template in the reports' style, where users' text stays text."""
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_plain,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: Markup(b64encode(content).decode())
    style = Markup(_text("report.css"))
    return environment.from_string(_text(template)).render(style=style, letters=letters, **values)


def _text(name: str) -> str:
    return (files("hifibench.reports") / name).read_text(encoding="utf-8")


def _plain(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _scales(table: Table) -> list[tuple[float, float] | None]:
    """For each column that has intervals to draw, where its axis starts and its length."""
    scales: list[tuple[float, float] | None] = []
    for cells in zip(*table.rows, strict=True):
        ends = [
            end for cell in cells for end in (cell.value, *(cell.interval or ())) if end is not None
        ]
        drawn = table.one_scale and any(cell.interval for cell in cells) and max(ends) > min(ends)
        scales.append((min(ends), max(ends) - min(ends)) if drawn else None)
    return scales
