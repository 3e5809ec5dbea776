"""Tables in GitHub's Markdown."""

import re

from ..core.text import printable
from .table import Cell, Table, letters

_WRAP = {"best": "**{}**", "tied": "<ins>{}</ins>", None: "{}"}


def escape(text: str) -> str:
    """Entities for what a backslash does not escape in every dialect."""
    text = re.sub(r"[\\`*_\[\]|]", r"\\\g<0>", printable(text))
    return re.sub(r"[&<>~$@]|^[#+]|:(?=\w+:|//)", lambda m: _ENTITIES[m[0]], text)


_ENTITIES = {c: f"&#{ord(c)};" for c in "~$@#+:"} | {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def markdown(table: Table) -> str:
    footnotes = table.footnotes()

    def cell(content: Cell) -> str:
        text = _WRAP[content.rank].format(escape(content.text))
        text += f"<sup>{letters(content, footnotes)}</sup>" if content.marks else ""
        return text + (f"<br><sub>{escape(content.under)}</sub>" if content.under else "")

    rule = [":--" if column < table.labels else "--:" for column in range(len(table.headings))]
    lines = [list(map(cell, table.headings)), rule, *(list(map(cell, row)) for row in table.rows)]
    notes = [escape(note) for note in table.remarks("Bold", "Underlined")]
    notes += [f"<sup>{letter}</sup> {escape(mark)}" for mark, letter in footnotes.items()]
    parts = [
        f"### {escape(table.title)}",
        "\n".join(f"| {' | '.join(line)} |" for line in lines),
        "\n".join(f"- {note}" for note in notes),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
