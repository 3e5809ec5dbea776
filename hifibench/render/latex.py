"""Tables for pdflatex. They need the package booktabs and no other."""

import re
import unicodedata

from .table import Cell, Table, letters, printable

_ROOM = 105  # about how many small characters fit across a page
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
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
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
    base, *accents = unicodedata.normalize("NFD", c)
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{base}}}"
    return f"{{[}}U+{ord(c):04X}]"


def latex(table: Table) -> str:
    footnotes = table.footnotes()

    def first(cell: Cell) -> str:
        text = _WRAP[cell.rank] % _signed(cell, cell.text)
        return text + (f"\\textsuperscript{{{letters(cell, footnotes)}}}" if cell.marks else "")

    def lines(row: list[Cell]) -> list[str]:
        under = [cell.under and f"{{\\scriptsize {_signed(cell, cell.under)}}}" for cell in row]
        main = " & ".join(map(first, row))
        return [main + r" \\[-2pt]", " & ".join(under) + r" \\"] if any(under) else [main + r" \\"]

    widths = [
        3 + max(max(len(cell.text), 3 * len(cell.under) // 4) for cell in column)
        for column in zip(table.headings, *table.rows, strict=True)
    ]
    out = [r"% Needs \usepackage{booktabs}.", r"\begin{table*}[tp]", r"\centering\footnotesize"]
    out += [r"\setlength{\tabcolsep}{4pt}", f"\\caption{{{escape(table.title)}}}\\smallskip"]
    for block in table.blocks(widths, _ROOM):
        columns = "".join("l" if column < table.labels else "c" for column in block)
        out += [f"\\begin{{tabular}}{{{columns}}}", r"\toprule"]
        for section in [table.headings], *table.sections:
            out += [line for row in section for line in lines([row[c] for c in block])]
            out.append(r"\midrule")
        out[-1:] = [r"\bottomrule", r"\end{tabular}\par\smallskip"]
    notes = [escape(note) for note in table.remarks("Bold", "Underlined")]
    notes += [f"\\textsuperscript{{{letter}}}{escape(mark)}" for mark, letter in footnotes.items()]
    out += [r"\parbox{\linewidth}{\scriptsize", *notes, "}", r"\end{table*}"]
    return "\n".join(out) + "\n"


def _signed(cell: Cell, text: str) -> str:
    return escape(text if cell.value is None else text.replace("-", "−"))
