"""A document's way into each format."""

from collections.abc import Callable
from pathlib import Path

from ..core.errors import InputError, unknown
from ..core.files import write_whole
from . import latex, markdown
from .document import Document
from .spreadsheet import spreadsheet
from .table import Table
from .terminal import paragraph, terminal

_SUFFIXES = {
    ".txt": "terminal",
    ".md": "md",
    ".tex": "latex",
    ".csv": "csv",
    ".html": "html",
    ".pdf": "pdf",
}


def choose_format(format: str | None, out: str | Path | None) -> str:
    if format is None and out is not None:
        if Path(out).suffix.lower() not in _SUFFIXES:
            raise InputError(f"--out {out}: give --format, or end it in {', '.join(_SUFFIXES)}")
        return _SUFFIXES[Path(out).suffix.lower()]
    if format not in (None, *_SUFFIXES.values()):
        raise InputError(f"--format: {unknown('format', str(format), _SUFFIXES.values())}")
    if format == "pdf" and out is None:
        raise InputError("--format pdf needs --out FILE")
    return format or "terminal"


def publish(document: Document, format: str, out: str | Path | None) -> str:
    """Return the text, which for a PDF lists its pages, and write the document to `out`."""
    if format == "pdf":
        content, text = _pdf(document)
    else:
        text = _text(document, format)
        # Excel takes a CSV without a byte-order mark for the local code page.
        content = text.encode("utf-8-sig" if format == "csv" else "utf-8")
    if out is not None:
        write(out, content)
    return text


def write(out: str | Path, content: bytes) -> None:
    if (path := Path(out).expanduser()).is_dir():
        raise InputError(f"{path} is a folder; name a file")
    if path.exists() and (path.is_symlink() or not path.is_file()):  # such as /dev/stdout
        path.write_bytes(content)
    else:
        write_whole(path, content)


def _text(document: Document, format: str) -> str:
    if format == "html":
        from .page import page

        return page(document)
    if format == "csv":
        if not document.tables:
            raise InputError("--format csv needs a table")
        return "\n".join(map(spreadsheet, document.tables))
    writers: dict[str, tuple[Callable[[Table], str], Callable[[str], str]]] = {
        "terminal": (terminal, paragraph),
        "md": (markdown.markdown, markdown.escape),
        "latex": (latex.latex, latex.escape),
    }
    table, prose = writers[format]
    # A table goes into a paper by \input, where a paragraph would land in the text.
    stated = None if format == "latex" and document.tables else document.statement
    closing = [prose(stated) + "\n"] if stated else []
    return "\n".join([*map(table, document.tables), *closing])


def _pdf(document: Document) -> tuple[bytes, str]:
    from .canvas import pdf, styled

    with styled():
        if not (plots := list(document.plots())):
            raise InputError("a PDF holds figures, and this has none; for a table, use latex")
        pages = (f"Page {n}: {plot.title}. {plot.caption}" for n, plot in enumerate(plots, 1))
        return pdf(plots), "".join(paragraph(line, "    ") + "\n" for line in pages)
