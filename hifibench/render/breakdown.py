"""Each method's figures on slices of the pairs, and its best, worst and failed pairs."""

from dataclasses import dataclass

import numpy as np

from ..metrics.bootstrap import MIN_GROUPS
from ..results.lookup import PairValues, ResultLookup, detects
from ..results.pictures import Pictures
from ..results.slices import slices
from .summary import Shown, Tabulator, caption, title
from .table import BRACKETS, Cell, Table, number

_STATUSES = {
    "missing": "missing",
    "unreadable": "unreadable",
    "no_face": "no face found",
    "mismatched": "not of its target",
}


@dataclass(frozen=True)
class Example:
    pair_id: str
    text: str  # its value, or why it failed
    faces: tuple[bytes | None, ...]  # JPEG of source, target and swap; empty if none is at hand


def slice_tables(tabulator: Tabulator) -> list[Table]:
    """One for each way to divide the pairs. A detector appears once, by its AUC."""
    lookup = tabulator.lookup
    shown = [
        Shown(title(column), name)
        for name, column in lookup.columns.items()
        if column.aggregate
        and column.aggregate.statistic in ("mean", "rate", "auc")
        and not column.settings.get("split")
    ]
    metrics = [column.metric for column in shown if column.metric]
    scores = {(m, name): lookup.scores(m, name) for m in lookup.methods for name in metrics}
    headings = [Cell("Slice"), Cell("Method"), Cell("Scored")]
    headings += [tabulator.heading(column, ranked=False) for column in shown]
    notes = [
        BRACKETS,
        f"Slices of under {MIN_GROUPS} groups have no intervals, nor has AUC in large runs.",
    ]
    notes += lookup.results.record.notes
    ok = {method: lookup.statuses(method) == "ok" for method in lookup.methods}
    kept = {method: lookup.statuses(method) != "excluded" for method in lookup.methods}
    tables = []
    for name, levels in slices(lookup.results.pairs).items() if shown else ():
        sections = [
            [
                [
                    Cell(f"{name}: {level}"),
                    tabulator.name(method),
                    Cell(f"{(ok[method] & rows).sum():,} of {(kept[method] & rows).sum():,}"),
                    *(
                        _cell(tabulator, method, metric, scores[method, metric].where(rows))
                        for metric in metrics
                    ),
                ]
                for method in lookup.methods
            ]
            for level, rows in levels.items()
        ]
        tables.append(Table(f"By {name}", headings, sections, notes, labels=2))
    return tables


def _cell(tabulator: Tabulator, method: str, metric: str, scores: PairValues) -> Cell:
    marks, found = tabulator.marks.of_figure(method, metric), scores.estimate(quick=True)
    if found.value is None and tabulator.lookup.figure(method, metric).value is not None:
        marks = [f"Undefined: {found.reason}."]
    return number(found.value, tabulator.lookup.columns[metric].decimals, found.interval, marks)


def examples(
    lookup: ResultLookup, pictures: Pictures | None
) -> dict[str, dict[str, list[Example]]]:
    """By method and heading. Controls have nothing to show."""
    found: dict[str, dict[str, list[Example]]] = {}
    names = lookup.results.pairs["pair_id"].to_numpy()
    rows = lookup.results.thumbnails.to_dict("records")
    for row in sorted(rows, key=lambda row: ("best", "worst", "failed").index(row["example"])):
        if lookup.methods[method := row["method"]].control:
            continue
        index = int(np.argmax(names == row["pair_id"]))
        heading, text = "Failed", _STATUSES.get(lookup.statuses(method)[index], "")
        if row["example"] != "failed":
            column = lookup.columns[row["metric"]]
            by = f"the score of {column.network}" if detects(column) else caption(column)
            heading = f"{row['example'].title()} by {by}"
            text = number(
                lookup.scores(method, row["metric"]).per_pair[index], column.decimals
            ).text
        faces = pictures.of(row) if pictures else []
        example = Example(row["pair_id"], text, tuple(faces) if any(faces) else ())
        found.setdefault(method, {}).setdefault(heading, []).append(example)
    return {method: found[method] for method in lookup.methods if method in found}
