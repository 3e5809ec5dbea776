"""Tables for pdflatex. They need the package booktabs and no other."""

import re
import unicodedata
from dataclasses import replace

from ..core.text import printable
from .table import Cell, Table, letters

# In points, for a two-column article at 10 pt. The conferences' styles are a little wider.
_COLUMN, _PAGE, _GAP = 229, 469, 6
_NARROW = dict.fromkeys(" !'(),.:;I[]fijlrt|", 3.0) | dict.fromkeys(",.:;[]il", 2.4)
_WIDE = dict.fromkeys("%&+<=>@MWmw−×→", 7.6)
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
    """One column wide where it fits. A table too large for a page continues in further floats."""
    stacked = sum(_widths(table, stacked=False)) - _GAP > _COLUMN
    widths = _widths(table, stacked)
    wide = sum(widths) - _GAP > _COLUMN
    stacked = stacked and not (wide and sum(_widths(table, stacked=False)) - _GAP <= _PAGE)
    floats: list[str] = []
    for block in table.blocks(widths, _PAGE + _GAP):
        for sections in _pages(table):
            part = replace(table, sections=sections).part(block)
            if floats:
                part = replace(part, title=f"{table.title} (continued)", label=None)
            floats.append(_float(part, wide, stacked))
    return "% Needs \\usepackage{booktabs}.\n" + "\n".join(floats)


def _heading_rows(table: Table, stacked: bool) -> list[list[Cell]]:
    """Stacked, a heading's unit and direction take a line of their own."""
    if not stacked:
        return [table.headings]
    texts = [re.sub(r"( \([^()]*\))?( [↑↓])?$", "", cell.text) for cell in table.headings]
    return [
        [
            replace(cell, text=text, under="")
            for cell, text in zip(table.headings, texts, strict=True)
        ],
        [
            Cell(cell.text[len(text) :].strip(), cell.under)
            for cell, text in zip(table.headings, texts, strict=True)
        ],
    ]


def _widths(table: Table, stacked: bool) -> list[float]:
    """An estimate for Computer Modern at 8 pt, which is wider than Times."""

    def of_text(text: str) -> float:
        spelt = "".join(s if "U+" in (s := _character(c)) else c for c in printable(text))
        return sum(_NARROW.get(c) or _WIDE.get(c) or (6.3 if c.isupper() else 4.4) for c in spelt)

    def of_cell(cell: Cell) -> float:
        bold = 1.15 if cell.rank == "best" else 1
        return max(bold * of_text(cell.text) + 5.5 * len(cell.marks), 0.94 * of_text(cell.under))

    columns = zip(*_heading_rows(table, stacked), *table.rows, strict=True)
    return [_GAP + max(map(of_cell, column)) for column in columns]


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


def _float(table: Table, wide: bool, stacked: bool) -> str:
    footnotes = table.footnotes()

    def first(cell: Cell) -> str:
        text = _WRAP[cell.rank] % _signed(cell, cell.text)
        return text + (f"\\textsuperscript{{{letters(cell, footnotes)}}}" if cell.marks else "")

    def lines(row: list[Cell]) -> list[str]:
        under = [cell.under and f"{{\\scriptsize {_signed(cell, cell.under)}}}" for cell in row]
        # An interval sits nearer to its own figure than to the next row's.
        ends = (r" \\[-1.5pt]", r" \\[1.5pt]") if any(under) else (r" \\", "")
        both = zip((list(map(first, row)), under), ends, strict=True)
        return [" & ".join(line) + end for line, end in both if any(line)]

    columns = "l" * table.labels + "c" * (len(table.headings) - table.labels)
    kind, label = "table" + "*" * wide, f"\\label{{{table.label}}}" if table.label else ""
    out = [f"\\begin{{{kind}}}[tp]", r"\centering"]
    out += [f"\\caption{{{escape(table.title)}}}{label}"]
    out += [f"\\medskip\\footnotesize\\setlength{{\\tabcolsep}}{{{_GAP // 2}pt}}"]
    # The box centres a table that is wider than the text.
    out += [f"\\makebox[\\linewidth]{{\\begin{{tabular}}{{@{{}}{columns}@{{}}}}", r"\toprule"]
    for section in _heading_rows(table, stacked), *table.sections:
        out += [*(line for row in section for line in lines(row)), r"\midrule"]
    out[-1:] = [r"\bottomrule", r"\end{tabular}}\par\smallskip"]
    notes = [escape(note) for note in table.remarks("Bold", "Underlined")]
    notes += [f"\\textsuperscript{{{letter}}}{escape(mark)}" for mark, letter in footnotes.items()]
    out += [r"\parbox{\linewidth}{\scriptsize\raggedright", *notes, "}"] if notes else []
    return "\n".join([*out, f"\\end{{{kind}}}", ""])


def _signed(cell: Cell, text: str) -> str:
    return escape(text if cell.value is None else text.replace("-", "−"))
