"""Detectors by datasets with their mean AUC, as papers on detection print them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from statistics import fmean

import yaml

from ..core.errors import InputError
from ..core.settings import Settings
from ..results.labelled import set_name
from ..results.lookup import ResultLookup
from ..results.marks import Marks
from ..results.model import Results
from ..results.ranking import Entry, rank_among
from ..results.sets import BySet, by_set
from .rules import labelled_data, labelled_rules
from .table import BRACKETS, NULL, Cell, Table, number


class Quoted(Settings):
    detector: str
    level: str
    source: str
    note: str = ""
    figures: dict[str, str]  # by set


@cache
def quoted_rows() -> list[Quoted]:
    content = yaml.safe_load((files("hifibench.reports") / "cross-dataset.yaml").read_bytes())
    return [Quoted.model_validate(row) for row in content]


def cross_table(runs: Sequence[Results], quoted: bool) -> Table:
    """One table, so that it is also one sheet: frame level above, and video level below."""
    lookups = [ResultLookup(run) for run in runs]
    if not all(lookup.is_labelled for lookup in lookups):
        raise InputError("--table cross-dataset needs runs of labelled sets; try --table detectors")
    if not (found := by_set(lookups)):
        raise InputError("--table cross-dataset: the runs have no AUC on whole, undegraded sets")
    sections, titles = [], [_title(levels) for levels in found.values()]
    for level in ("frame", "video"):
        sets = {name: levels.get(level, {}) for name, levels in found.items()}
        if any(sets.values()):
            sections.append(_measured(level, sets))
            sections.append(_quoted(level, titles) if quoted else [])
    mean = Cell("Mean", marks=[f"Over {', '.join(found)}, for the rows that have them all."])
    # Users' own sets all go by one title, so that says nothing of their items.
    twice = [t for t, n in Counter(titles).items() if n > 1 and not t.startswith("labelled")]
    has_mean = len(found) > 1 and not twice
    headings = [Cell("Detector"), Cell("Level"), *map(Cell, found), *[mean] * has_mean]
    sections = [[row[: len(headings)] for row in rows] for rows in sections if rows]
    bracketed = any(cell.interval for rows in sections for row in rows for cell in row)
    no_mean = (
        f"No mean, which would count {', '.join(twice)} twice. Runs share a column only if they "
        "took the same sets, with the same settings."
    )
    notes = [*[BRACKETS] * bracketed, *[no_mean] * bool(twice), *_notes(found)]
    return Table("AUC (%) ↑ by dataset", headings, sections, notes, labels=2)


def _title(levels: Mapping[str, Mapping[str, Entry]]) -> str:
    """A column's set, without the run's name that tells namesakes apart."""
    entry = next(entry for own in levels.values() for entry in own.values())
    return set_name(entry.lookup, entry.method)


def _measured(level: str, sets: Mapping[str, Mapping[str, Entry]]) -> list[list[Cell]]:
    columns = [_column(entries) for entries in sets.values()]
    rows = []
    for name in dict.fromkeys(name for entries in sets.values() for name in entries):
        cells = [own.get(name, Cell(NULL, marks=["Not measured."])) for own in columns]
        entries = [own[name] for own in sets.values() if name in own]
        marks = dict.fromkeys(m for e in entries for m in Marks(e.lookup).of_column(e.metric))
        mean = _mean(cells)
        if mean.value is not None and any(e.lookup.is_thin(e.method, e.metric) for e in entries):
            mean = replace(mean, marks=["It includes a figure that is below min_coverage."])
        rows.append([Cell(name, marks=list(marks)), Cell(level), *cells, mean])
    return rows


def _column(entries: Mapping[str, Entry]) -> dict[str, Cell]:
    ranking = rank_among(entries)
    cells = {}
    for name, (lookup, row, metric) in entries.items():
        figure, marks = lookup.figure(row, metric), Marks(lookup)
        own = [
            *marks.of_method(row),
            *marks.of_figure(row, metric),
            *filter(None, [ranking.remark]),
        ]
        cell = number(figure.value, lookup.columns[metric].decimals, figure.interval, own)
        if name in (*ranking.best, *ranking.tied):
            cell = replace(cell, rank="best" if name in ranking.best else "tied")
        cells[name] = cell
    return cells


def _quoted(level: str, sets: Sequence[str]) -> list[list[Cell]]:
    rows = []
    for row in quoted_rows():
        if row.level == level and row.figures.keys() & sets:
            mark = f"Quoted from {row.source}: made by the authors' own scripts, and never ranked."
            name = Cell(f"{row.detector} (quoted)", marks=[f"{mark} {row.note}".strip()])
            cells = [
                Cell(text, value=float(text)) if text else Cell(NULL, marks=["Not in the source."])
                for text in map(row.figures.get, sets)
            ]
            rows.append([name, Cell(level), *cells, _mean(cells)])
    return rows


def _mean(cells: Sequence[Cell]) -> Cell:
    values = [cell.value for cell in cells if cell.value is not None]
    return number(fmean(values) if len(values) == len(cells) else None, 2)


def _notes(found: BySet) -> list[str]:
    """Each run's rules and notes, with the sets that they are about unless that is all."""
    about: dict[str, dict[str, None]] = {}
    for name, levels in found.items():
        for lookup in dict.fromkeys(e.lookup for own in levels.values() for e in own.values()):
            for note in (
                f"On {labelled_data(lookup)}.",
                *labelled_rules(lookup),
                *lookup.results.record.notes,
            ):
                about.setdefault(note, {})[name] = None
    return [
        note if len(sets) == len(found) else f"{', '.join(sets)}: {note}"
        for note, sets in about.items()
    ]
