"""A run's figures in the layout of a paper's table, and the paper's own figures beside them."""

from dataclasses import replace
from functools import cache
from importlib.resources import files

import yaml

from ..core.errors import InputError
from ..core.settings import Settings
from ..results.lookup import ResultLookup, terms
from ..results.model import ColumnRecord
from .summary import Shown, Tabulator, arrow, scope
from .table import NULL, Cell, Table

_AS_IN_PAPERS = {"split": None, "degradation": None, "top_k": 1, "level": "frame"}


class Slot(Settings):
    """A column of a paper's table. reports/tables.yaml explains the keys."""

    heading: str
    decimals: int
    scale: float = 1
    kind: str | None = None
    network: str | None = None
    name: str | None = None
    otherwise: str | None = None
    terms: dict[str, float] | None = None  # Overall's weights, by kind of metric
    cost: str | None = None
    note: str | None = None


class PaperLayout(Settings):
    source: str
    datasets: list[str]
    pairs: list[int]  # for each dataset
    columns: list[Slot]
    needs: str | None = None  # where the columns do not come from a protocol
    unstated: str | None = None
    quoted: dict[str, list[str | None]]


@cache
def layouts() -> dict[str, PaperLayout]:
    content = yaml.safe_load((files("hifibench.reports") / "tables.yaml").read_bytes())
    return {name: PaperLayout.model_validate(layout) for name, layout in content.items()}


def paper_table(tabulator: Tabulator, name: str, quoted: bool) -> Table:
    layout, lookup = layouts()[name], tabulator.lookup
    shown = [_shown(lookup, layout, slot) for slot in layout.columns]
    if not any(column.metric for column in shown):
        wanted = dict.fromkeys(f"{s.kind} by {s.network}" for s in layout.columns if s.network)
        needs = layout.needs or ", ".join(wanted)
        raise InputError(f"--table {name}: the run has none of its columns ({needs})")
    table = tabulator.table(f"In the layout of {layout.source}: {scope(lookup)}", shown)
    notes = [*_other_pairs(lookup, layout), *table.notes]
    if not quoted:
        return replace(table, notes=notes)
    mark = f"Quoted from {layout.source}: made by the authors' own scripts, and never ranked."
    rows = [
        [
            Cell(f"{method} (quoted)", marks=[mark]),
            *(
                Cell(text, value=float(text)) if text else Cell(NULL, marks=["Not in the paper."])
                for text in printed
            ),
            *[Cell("")] * (len(table.headings) - len(printed) - 1),
        ]
        for method, printed in layout.quoted.items()
    ]
    notes += [layout.unstated] if layout.unstated else []
    return replace(table, sections=[*table.sections, rows], notes=notes)


def _shown(lookup: ResultLookup, layout: PaperLayout, slot: Slot) -> Shown:
    if slot.cost:
        given = {n: m.cost[slot.cost] for n, m in lookup.methods.items() if slot.cost in m.cost}
        return Shown(slot.heading, None, slot.scale, slot.decimals, [slot.note or ""], given)
    candidates = {
        name: _departures(lookup, layout, slot, name)
        for name, column in lookup.columns.items()
        if column.kind == slot.kind and _may_fill(layout, slot, name, column)
    }
    if not candidates:
        return Shown(slot.heading)

    def distance(name: str) -> tuple[bool, int]:
        return lookup.columns[name].network_kind != slot.network, len(candidates[name])

    name = min(candidates, key=distance)
    column = lookup.columns[name]
    heading = slot.otherwise or slot.heading if distance(name)[0] else slot.heading
    # A detector under test turns its columns' direction.
    heading = heading[:-1] + arrow(column.higher_is_better)
    marks = [f"Not comparable with the paper: {departure}." for departure in candidates[name]]
    return Shown(heading, name, slot.scale, slot.decimals, marks)


def _may_fill(layout: PaperLayout, slot: Slot, name: str, column: ColumnRecord) -> bool:
    """Any network may stand in for the only one of its kind; of two detectors, only a namesake."""
    if slot.name is None or column.network_kind == slot.network:
        return True
    taken = {other.network for other in layout.columns}
    return name.removesuffix("_test") == slot.name and column.network_kind not in taken


def _departures(lookup: ResultLookup, layout: PaperLayout, slot: Slot, name: str) -> list[str]:
    column = lookup.columns[name]
    if slot.terms:
        weights, slots = terms(name, column), {other.kind: other for other in layout.columns}
        kinds = {lookup.columns[term].kind: weight for term, weight in weights.items()}
        if kinds != slot.terms or len(kinds) != len(weights):
            formula = " ".join(f"{weight:+g} × {term}" for term, weight in weights.items())
            return [f"here Overall is {formula}"]
        return [
            departure
            for term in weights
            for departure in _departures(lookup, layout, slots[lookup.columns[term].kind], term)
        ]
    found = []
    if column.network_kind != slot.network:
        found.append(f"measured with {column.network}, where the paper used {slot.network}")
    for key, usual in _AS_IN_PAPERS.items():
        if (value := column.settings.get(key, usual)) != usual:
            setting = "-".join(map(str, value.values())) if isinstance(value, dict) else value
            found.append(f"measured with {key} set to {setting}")
    return found


def _other_pairs(lookup: ResultLookup, layout: PaperLayout) -> list[str]:
    protocol, count = lookup.results.record.protocol, len(lookup.results.pairs)
    dataset = protocol["dataset"]
    sizes = dict(zip(layout.datasets, layout.pairs, strict=True))
    # Folders of drawings are known only by their protocol's name.
    known = [name for name in sizes if name == dataset["kind"]] or [
        name for name in sizes if name == protocol["name"] and name != "ffpp"
    ]
    if not known or abs(count - sizes[known[0]]) > 2:  # no face is paired with itself
        theirs = " or ".join(f"{size:,} pairs of {name}" for name, size in sizes.items())
        ours = f"{count:,} pairs of {known[0] if known else dataset['kind']}"
        return [f"Not comparable with the paper: it used {theirs}, and these are {ours}."]
    if (compression := dataset.get("compression", "c23")) != "c23":
        return [f"These frames are {compression}, not the usual c23."]
    return []
