"""Tables for pdflatex. They need the package booktabs and no other."""

import re
import unicodedata
from dataclasses import replace

from ..core.text import printable
from .table import Cell, Table, letters

_ROOM = 120  # about how many small characters fit across a paper's page
_LINES = 38
_WRAP = {"best": r"\textbf{%s}", "tied": r"\underline{%s}", None: "%s"}
_SPECIAL = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": "{`}",
    "[": "{[}",  # after \\ or a rule, these two would start an argument
    "*": "{*}",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "→": r"$\rightarrow$",
    "×": r"$\times$",
    "−": "$-$",
    "′": "$'$",
    "λ": r"$\lambda$",
    "°": r"$^\circ$",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
}
_NATIVE = "ßæÆøØœŒłŁ"
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030b\u030c\u0327", "`'^~\"rHvc", strict=True)
)
_GREEK = "αβγδεζηθκμνξπστφχψωΓΔΘΠΣΦΨΩ"


def escape(text: str) -> str:
    escaped = "".join(map(_character, unicodedata.normalize("NFC", printable(text))))
    return re.sub("-(?=-)", "-{}", escaped)  # two hyphens would merge into a dash


def _character(c: str) -> str:
    """One that pdflatex's default fonts lack is spelt as its code point."""
    if c in _SPECIAL or c.isascii() or c in _NATIVE:
        return _SPECIAL.get(c, c)
    if c in _GREEK:
        name = unicodedata.name(c).split()[-1]
        return f"$\\{name.title() if c.isupper() else name.lower()}$"
    parts = unicodedata.normalize("NFD", c)
    base, accent = parts[0], parts[1:]
    if base.isascii() and base.isalpha() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{base}}}"
    return f"{{[}}U+{ord(c):04X}]"


def latex(table: Table) -> str:
    """A table too large for a page continues in further floats."""
    widths = [
        2 + max(max(len(cell.text), round(0.85 * len(cell.under))) for cell in column)
        for column in zip(table.headings, *table.rows, strict=True)
    ]
    floats: list[str] = []
    for block in table.blocks(widths, _ROOM):
        for sections in _pages(table):
            part = replace(
                table,
                title=table.title + (" (continued)" if floats else ""),
                headings=[table.headings[c] for c in block],
                sections=[[[row[c] for c in block] for row in rows] for rows in sections],
            )
            floats.append(_float(part))
    return "% Needs \\usepackage{booktabs}.\n" + "\n".join(floats)


def _pages(table: Table) -> list[list[list[list[Cell]]]]:
    pages: list[list[list[list[Cell]]]] = []
    room = 0
    for section in table.sections:
        for index, row in enumerate(section):
            if room <= 0:
                pages.append([])
                room = _LINES
            if index == 0 or not pages[-1]:
                pages[-1].append([])
            pages[-1][-1].append(row)
            room -= 1 + any(cell.under for cell in row)
    return pages


def _float(table: Table) -> str:
    footnotes = table.footnotes()

    def first(cell: Cell) -> str:
        text = _WRAP[cell.rank] % _signed(cell, cell.text)
        return text + (f"\\textsuperscript{{{letters(cell, footnotes)}}}" if cell.marks else "")

    def lines(row: list[Cell]) -> list[str]:
        under = [cell.under and f"{{\\scriptsize {_signed(cell, cell.under)}}}" for cell in row]
        return [" & ".join(line) + r" \\" for line in (list(map(first, row)), under) if any(line)]

    columns = "l" * table.labels + "c" * (len(table.headings) - table.labels)
    out = [r"\begin{table*}[tp]", r"\centering\footnotesize", r"\setlength{\tabcolsep}{4pt}"]
    out += [f"\\caption{{{escape(table.title)}}}\\smallskip"]
    # The box centres a table that is wider than the text.
    out += [f"\\makebox[\\linewidth]{{\\begin{{tabular}}{{{columns}}}", r"\toprule"]
    for section in [table.headings], *table.sections:
        out += [*(line for row in section for line in lines(row)), r"\midrule"]
    out[-1:] = [r"\bottomrule", r"\end{tabular}}\par\smallskip"]
    notes = [escape(note) for note in table.remarks("Bold", "Underlined")]
    notes += [f"\\textsuperscript{{{letter}}}{escape(mark)}" for mark, letter in footnotes.items()]
    return "\n".join([*out, r"\parbox{\linewidth}{\scriptsize", *notes, "}", r"\end{table*}", ""])


def _signed(cell: Cell, text: str) -> str:
    return escape(text if cell.value is None else text.replace("-", "−"))
