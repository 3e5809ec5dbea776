"""Tables and documents, before they take a format. All text in them is plain text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, product
from string import ascii_lowercase
from typing import Literal, Self

NULL = "n/a"
BRACKETS = "Brackets: 95% bootstrap intervals over groups."


@dataclass(frozen=True)
class Cell:
    text: str
    under: str = ""  # a smaller second line: an interval, or a heading's network
    marks: Sequence[str] = ()  # sentences, which become footnotes
    rank: Literal["best", "tied"] | None = None
    value: float | None = None
    interval: tuple[float, float] | None = None
    name: str | None = None  # of a heading whose column can be chosen


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[Cell]
    sections: list[list[list[Cell]]]  # rows, with a rule between sections
    notes: list[str] = field(default_factory=list)
    labels: int = 1  # how many columns name the row
    one_scale: bool = True  # whether the figures of a column can share an axis
    label: str | None = None  # for LaTeX's \ref

    @property
    def rows(self) -> list[list[Cell]]:
        return [row for section in self.sections for row in section]

    def without_intervals(self) -> Self:
        sections = [
            [[replace(cell, under="", interval=None) for cell in row] for row in section]
            for section in self.sections
        ]
        return replace(self, sections=sections, notes=[n for n in self.notes if n != BRACKETS])

    def with_columns(self, names: Sequence[str]) -> Self:
        """These, in this order, in the place of all the columns that have a name."""
        named = {cell.name: c for c, cell in enumerate(self.headings) if cell.name}
        others = [c for c, cell in enumerate(self.headings) if not cell.name]
        start = min(named.values(), default=0)
        return self.part(
            [*others[:start], *(named[name] for name in names if name in named), *others[start:]]
        )

    def part(self, columns: Sequence[int]) -> Self:
        sections = [[[row[c] for c in columns] for row in rows] for rows in self.sections]
        return replace(self, headings=[self.headings[c] for c in columns], sections=sections)

    def footnotes(self) -> dict[str, str]:
        """Each mark's letter, in reading order."""
        marks = (mark for row in (self.headings, *self.rows) for cell in row for mark in cell.marks)
        return dict(zip(dict.fromkeys(marks), _letters(), strict=False))

    def remarks(self, best: str, tied: str) -> list[str]:
        """The notes, after a legend for the format's way to show ranks."""
        ranks = {cell.rank for row in self.rows for cell in row}
        legend = [f"{best}: best."] * ("best" in ranks)
        legend += [f"{tied}: not significantly worse than the best."] * ("tied" in ranks)
        return [" ".join(legend), *self.notes] if legend else self.notes

    def blocks(self, widths: Sequence[float], room: float) -> list[list[int]]:
        """The columns, in runs that fit the room. Each run repeats the labels."""
        labels = list(range(self.labels))
        blocks = [labels.copy()]
        for column in range(self.labels, len(widths)):
            if blocks[-1] != labels and sum(widths[c] for c in (*blocks[-1], column)) > room:
                blocks.append(labels.copy())
            blocks[-1].append(column)
        return blocks


def letters(cell: Cell, footnotes: dict[str, str]) -> str:
    return ",".join(sorted(footnotes[mark] for mark in cell.marks))


def number(
    value: float | None,
    decimals: int,
    interval: tuple[float, float] | None = None,
    marks: Sequence[str] = (),
    rank: Literal["best", "tied"] | None = None,
    sign: Literal["+", "-"] = "-",
) -> Cell:
    if value is None:
        return Cell(NULL, marks=marks)
    style = f"{sign}z.{decimals}f"
    under = f"[{interval[0]:{style}}, {interval[1]:{style}}]" if interval else ""
    return Cell(f"{value:{style}}", under, marks, rank, value, interval)


def _letters() -> Iterator[str]:
    for length in count(1):
        yield from map("".join, product(ascii_lowercase, repeat=length))
