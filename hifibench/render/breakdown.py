"""Each method's figures on slices of the pairs, and its best, worst and failed pairs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..metrics.bootstrap import MIN_GROUPS
from ..results.labelled import is_cross
from ..results.lookup import PairValues, ResultLookup, detects
from ..results.model import ROLES
from ..results.pictures import Pictures
from ..results.slices import OF_FRAMES, slices
from .across import FAILURES
from .summary import Shown, Tabulator, caption, title
from .table import BRACKETS, Cell, Table, number


@dataclass(frozen=True)
class Example:
    pair_id: str
    text: str  # its value, or why it failed
    faces: tuple[bytes | None, ...]  # a JPEG for each role; empty if none is at hand
    roles: tuple[str, ...] = ROLES


def slice_tables(tabulator: Tabulator) -> list[Table]:
    """One for each way to divide the pairs. A detector appears once, by its AUC."""
    lookup = tabulator.lookup
    metrics = [
        name
        for name, column in lookup.columns.items()
        if column.aggregate
        and column.aggregate.statistic in ("mean", "rate", "auc")
        and not column.settings.get("split")
    ]
    scores = {name: {m: lookup.scores(m, name) for m in lookup.methods} for name in metrics}
    of_frames = {name: own for name, own in scores.items() if not _is_of_clips(own)}
    found = slices(lookup.results.pairs, lookup.is_labelled)
    if lookup.is_labelled:  # these are the summary's rows
        found.pop("set" if is_cross(lookup) else "made_by", None)
    tables = [
        _slice_table(tabulator, name, levels, shown)
        for name, levels in found.items()
        if (shown := of_frames if name in OF_FRAMES else scores)
    ]
    return [table for table in tables if table.rows]


def _is_of_clips(scores: Mapping[str, PairValues]) -> bool:
    """Whether the figure is a whole clip's, which its frames only repeat."""
    aggregate = next(iter(scores.values())).aggregates[0]
    if aggregate.level != "video" or aggregate.has_classes:
        return aggregate.level == "video" and aggregate.labelled
    spreads = (pd.Series(own.values[0]).groupby(own.videos).nunique() for own in scores.values())
    return all(spread.max() <= 1 for spread in spreads)


def _slice_table(
    tabulator: Tabulator,
    name: str,
    levels: Mapping[str, Array],
    scores: Mapping[str, Mapping[str, PairValues]],
) -> Table:
    lookup = tabulator.lookup
    ok = {method: lookup.statuses(method) == "ok" for method in lookup.methods}
    kept = {method: lookup.statuses(method) != "excluded" for method in lookup.methods}
    has_method = lookup.results.pairs[name].notna().to_numpy() if name == "made_by" else True
    sections = [
        [
            [
                Cell(f"{name}: {level}"),
                tabulator.name(method),
                Cell(f"{(ok[method] & rows).sum():,} of {(kept[method] & rows).sum():,}"),
                *(
                    _cell(tabulator, method, m, own[method].where(rows))
                    for m, own in scores.items()
                ),
            ]
            for method in lookup.methods
            if not lookup.is_labelled or (kept[method] & rows & has_method).any()
        ]
        for level, rows in levels.items()
    ]
    headings = [Cell("Slice"), *tabulator.row_headings()]
    headings += [tabulator.heading(Shown(title(lookup.columns[m]), m), False) for m in scores]
    notes = [
        BRACKETS,
        f"Slices of under {MIN_GROUPS} groups have no intervals.",
        *lookup.results.record.notes,
    ]
    return Table(f"By {name}", headings, [s for s in sections if s], notes, labels=2)


def _cell(tabulator: Tabulator, method: str, metric: str, scores: PairValues) -> Cell:
    marks, found = tabulator.marks.of_figure(method, metric), scores.estimate()
    if found.value is None and tabulator.lookup.figure(method, metric).value is not None:
        marks = [f"Undefined: {found.reason}."]
    return number(found.value, tabulator.lookup.columns[metric].decimals, found.interval, marks)


def examples(
    lookup: ResultLookup, pictures: Pictures | None
) -> dict[str, dict[str, list[Example]]]:
    """By method and heading. Controls have nothing to show."""
    found: dict[str, dict[str, list[Example]]] = {}
    names = lookup.results.pairs["pair_id"].to_numpy()
    kinds = "best", "worst", "failed"
    rows = [row for row in lookup.results.thumbnails.to_dict("records") if row["example"] in kinds]
    for row in sorted(rows, key=lambda row: kinds.index(row["example"])):
        if lookup.methods[method := row["method"]].control:
            continue
        index = int(np.argmax(names == row["pair_id"]))
        heading, text = "Failed", FAILURES.get(lookup.statuses(method)[index], "")
        if row["example"] != "failed":
            column = lookup.columns[row["metric"]]
            by = f"the score of {column.network}" if detects(column) else caption(column)
            heading = f"{row['example'].title()} by {by}"
            text = number(
                lookup.scores(method, row["metric"]).per_pair[index], column.decimals
            ).text
        faces = pictures.of(row) if pictures else []
        example = Example(row["pair_id"], text, tuple(faces) if any(faces) else ())
        if lookup.is_labelled:
            label = lookup.results.pairs["label"].iloc[index]
            example = Example(row["pair_id"], f"{label}, {text}", (*filter(None, faces),), (label,))
        found.setdefault(method, {}).setdefault(heading, []).append(example)
    return {method: found[method] for method in lookup.methods if method in found}
