"""The tables of `compare` and `gate`."""

from dataclasses import replace

from ..metrics.aggregate import Estimate
from ..results.comparison import Comparison, Contrast, Match
from ..results.gate import Check, Gate
from ..results.labelled import unit_of
from ..results.lookup import ResultLookup, detects
from ..results.marks import Marks, unlike_pictures
from ..results.paired import ALPHA
from ..results.series import Part, Pick
from .summary import Shown, Tabulator, arrow, caption, scope, title
from .table import NULL, Cell, Table, number


def differences(comparison: Comparison) -> Table:
    lookup = comparison.matches[0].first.lookup
    used = "Used" if lookup.is_labelled else "Pairs"
    tests = sum(c.p is not None for match in comparison.matches for c in match.contrasts)
    headings = ["A", "B", "Metric", "A's value", "B's value", "B − A", "p", "B is"]
    notes = [
        "Brackets: paired 95% bootstrap intervals over groups, each for itself. Verdicts hold at "
        f"{ALPHA:.0%} for all tests together ({tests} here; p corrected by Holm's method).",
        "Both are scored on the same items. Counts are of frames, or of videos at their level."
        if lookup.is_labelled
        else "ID retrieval uses all pairs. Other metrics drop those that either method did not "
        "score.",
    ]
    return Table(
        f"Paired differences: {scope(lookup)}",
        [Cell(heading) for heading in (*headings, used, "Dropped")],
        [_match(match) for match in comparison.matches],
        notes + comparison.notes,
        labels=3,
        one_scale=False,
    )


def _match(match: Match) -> list[list[Cell]]:
    sides = [(side, Marks(side.lookup)) for side in (match.first, match.second)]
    names = [Cell(side.label, marks=marks.of_method(side.method)) for side, marks in sides]
    unlike = unlike_pictures(*(side.lookup.methods[side.method] for side, _ in sides))

    def row(c: Contrast) -> list[Cell]:
        column, found = match.first.lookup.columns[c.metric], c.difference
        about = dict.fromkeys(
            mark for s, marks in sides for mark in marks.of_column(s.own(c.metric))
        )
        values = [
            number(value, column.decimals, marks=marks.of_figure(side.method, side.own(c.metric)))
            for value, (side, marks) in zip((c.first, c.second), sides, strict=True)
        ]
        shared = column.model_copy(update={"network": None})
        moved = unlike if sides[0][1].sees_pixels(c.metric) else []
        return [
            *names,
            Cell(caption(shared if match.second.columns else column), marks=list(about)),
            *values,
            number(found.value, column.decimals, found.interval, moved, sign="+")
            if found
            else Cell(NULL),
            Cell(NULL if c.p is None else "<0.001" if c.p < 0.001 else f"{c.p:.3f}", value=c.p),
            Cell(c.verdict, marks=[c.remark] if c.remark else []),
            _count(c.n_used),
            _count(c.n_dropped),
        ]

    return [row(contrast) for contrast in match.contrasts]


def largest_changes(comparison: Comparison) -> list[Table]:
    sections = []
    for match in comparison.matches:
        rows, seen = [], set()
        for contrast in match.contrasts:
            column = match.first.lookup.columns[contrast.metric]
            # A detector's columns share their per-pair scores.
            label = f"Score by {column.network}" if detects(column) else caption(column)
            decimals = 3 if detects(column) else column.decimals
            for pair, a, b in contrast.changes if label not in seen else ():
                texts = match.first.label, match.second.label, label, pair
                values = number(a, decimals), number(b, decimals), number(b - a, decimals, sign="+")
                rows.append([*map(Cell, texts), *values])
            seen.add(label)
        sections += [rows] if rows else []
    unit = unit_of(comparison.matches[0].first.lookup)
    names = "A", "B", "Metric", unit[:-1].title(), "A's value", "B's value", "B − A"
    table = Table(f"The {unit} that changed most", list(map(Cell, names)), sections, labels=4)
    return [table] if sections else []


def steps_table(tabulator: Tabulator, steps: dict[str, int], pick: Pick) -> Table:
    """Ranks are left out: the best of many checkpoints on all pairs is the figure not to report."""
    lookup = tabulator.lookup
    shown = [Shown(title(column), name) for name, column in lookup.columns.items()]
    deciding, rows = lookup.columns[pick.metric], []
    for method, step in steps.items():
        cells = [tabulator.cell(method, column, ranked=False) for column in shown]
        found = pick.picked.get(method, Estimate(None))
        defect = lookup.figure(method, pick.metric).defect
        why = f"Not ranked. {defect}" if defect else "Undefined: no swap was scored."
        choice = number(
            found.value,
            deciding.decimals,
            found.interval,
            [why] if found.value is None else [],
            "best" if method == pick.method else None,
        )
        rows.append([tabulator.name(method), _count(step), *cells, choice])
    picking = Cell(
        f"Picked by {caption(deciding)}",
        marks=[f"On {_size(lookup, pick.picked_on)}; an unscored pair counts as the worst value."],
    )
    headings = [Cell("Checkpoint"), Cell("Step"), *(tabulator.heading(c, False) for c in shown)]
    notes = tabulator.notes()
    if others := [name for name in lookup.contenders if name not in steps]:
        notes.append(f"Not in the series: {', '.join(others)}. Compare them with --method NAME.")
    return Table(f"Checkpoints: {scope(lookup)}", [*headings, picking], [rows], notes)


def pick_table(tabulator: Tabulator, pick: Pick) -> Table:
    lookup, rows = tabulator.lookup, []
    for metric, column in lookup.columns.items():
        found, marks = pick.reported.get(metric), tabulator.marks.of_figure(pick.method, metric)
        value, scored = number(None, 0, marks=["It has no per-pair values to take a part of."]), 0
        if found:
            marks = [f"Undefined: {found.reason}."] if found.value is None else marks
            value = number(found.value, column.decimals, found.interval, marks)
            scored = lookup.scores(pick.method, metric).where(pick.reported_on.rows).n_scored
        label = Cell(caption(column), marks=tabulator.marks.of_column(metric))
        rows.append([label, value, _count(scored) if found else Cell("")])
    note = (
        f"{pick.method} is best by {pick.metric} on {_size(lookup, pick.picked_on)}. These figures "
        f"are on {_size(lookup, pick.reported_on)}, which had no say in the choice."
    )
    headings = [Cell("Metric"), tabulator.name(pick.method), Cell("Scored")]
    return Table(
        f"Picked: {pick.method}", headings, [rows], [note, *tabulator.notes()], one_scale=False
    )


def gate_table(gate: Gate) -> Table:
    """Failures come first."""
    lookup, marks = gate.lookup, Marks(gate.lookup)

    def row(check: Check) -> list[Cell]:
        known = check.method in lookup.methods
        column = lookup.columns.get(check.metric or "")
        decimals = column.decimals if column else 3 if check.metric else 0
        value = number(check.value, decimals)
        label = Cell(check.metric or f"{unit_of(lookup)} scored")
        if column and check.metric:
            label = Cell(
                f"{check.metric} {arrow(column.higher_is_better)}",
                "",
                marks.of_column(check.metric),
            )
            value = replace(value, marks=marks.of_figure(check.method, check.metric))
        return [
            Cell(check.method, marks=marks.of_method(check.method) if known else []),
            label,
            number(check.baseline, decimals),
            value,
            number(check.tolerance, decimals),
            Cell(f"FAIL: {check.failure}" if check.failure else "pass"),
        ]

    passes = [check for check in gate.checks if not check.failure]
    sections = [list(map(row, checks)) for checks in (gate.failures, passes) if checks]
    headings = [Tabulator(lookup).row_headings()[0]]
    headings += map(Cell, ("Metric", "Baseline", "Run", "Tolerance", "Result"))
    return Table(f"{outcome(gate)} ({scope(lookup)})", headings, sections, gate.notes, labels=2)


def outcome(gate: Gate) -> str:
    if gate.passed:
        return f"Gate passed: all {len(gate.checks)} checks hold"
    return f"Gate failed: {len(gate.failures)} of {len(gate.checks)} checks"


def _count(count: int) -> Cell:
    return Cell(f"{count:,}", value=count)


def _size(lookup: ResultLookup, part: Part) -> str:
    groups = lookup.results.pairs["group"][part.rows]
    return f"{part.name} ({len(groups):,} pairs in {groups.nunique():,} groups)"
