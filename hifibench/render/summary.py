"""A run's figures as a table of methods by metrics."""

from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from ..metrics.bootstrap import MIN_GROUPS
from ..results.labelled import is_cross, item_counts, unit_of
from ..results.lookup import ResultLookup
from ..results.marks import Marks
from ..results.model import ColumnRecord
from ..results.ranking import Ranking, rank
from ..results.timelines import counted
from .table import BRACKETS, NULL, Cell, Table, number


@dataclass(frozen=True)
class Shown:
    """How a table shows one column."""

    heading: str
    metric: str | None = None  # None for a column that the run did not measure
    scale: float = 1
    decimals: int | None = None
    marks: list[str] = field(default_factory=list)
    given: dict[str, float] = field(default_factory=dict)  # by method, where there is no metric


def arrow(higher_is_better: bool) -> str:
    return "↑" if higher_is_better else "↓"


def title(column: ColumnRecord) -> str:
    unit = f" ({column.unit})" if column.unit else ""
    return f"{column.label}{unit}" + (
        f" {arrow(column.higher_is_better)}" if column.is_ranked else ""
    )


def detail(column: ColumnRecord) -> str:
    """The network, and the settings that tell columns of one label apart."""
    settings = column.settings
    parts = [column.network] if column.network and column.network != column.kind else []
    if settings.get("split"):
        parts.append(f"{settings['split']} split")
    if degradation := settings.get("degradation"):
        parts.append(f"{degradation['kind']}-{degradation['strength']}")
    if settings.get("gallery", "all") != "all":
        parts.append(f"gallery {settings['gallery']}")
    if settings.get("distance", "l2") != "l2":
        parts.append(settings["distance"].replace("_", " "))
    return ", ".join(parts)


def caption(column: ColumnRecord) -> str:
    return f"{title(column)} {detail(column)}".strip()


def scope(lookup: ResultLookup) -> str:
    pairs, name = lookup.results.pairs, lookup.results.record.protocol["name"]
    groups = pairs["group"].nunique()
    size = item_counts(pairs) if lookup.is_labelled else counted(pairs)
    return f"{name}, {size} in {groups:,} group{'s' * (groups != 1)}"


class Tabulator:
    """Makes the tables of one run, which share its marks and rankings."""

    def __init__(self, lookup: ResultLookup) -> None:
        self.lookup, self.marks = lookup, Marks(lookup)
        self._rank = cache(lambda metric: rank(lookup, metric))

    def summary(self) -> Table:
        shown = [Shown(title(column), name) for name, column in self.lookup.columns.items()]
        return self.table(scope(self.lookup), shown, coverage=True)

    def table(self, name: str, shown: list[Shown], coverage: bool = False) -> Table:
        """The column of coverage is always there when a row lacks pairs."""
        methods = self.lookup.methods
        coverage |= any(method.coverage < 1 for method in methods.values())
        rows = {
            method: [self.name(method), *(self.cell(method, column) for column in shown)]
            + [self._coverage(method)] * coverage
            for method in methods
        }
        sections = [
            [row for method, row in rows.items() if methods[method].control == control]
            for control in (False, True)
        ]
        first, last = self.row_headings()
        headings = [first, *map(self.heading, shown)] + [last] * coverage
        return Table(name, headings, [section for section in sections if section], self.notes())

    def row_headings(self) -> tuple[Cell, Cell]:
        """Over the rows' names, and over their coverage."""
        if not self.lookup.is_labelled:
            return Cell("Method"), Cell("Scored")
        return Cell("Set" if is_cross(self.lookup) else "Fakes"), Cell("Frames scored")

    def notes(self) -> list[str]:
        bracketed = self.lookup.results.summary["ci_low"].notna().any()
        partial = any(method.coverage < 1 for method in self.lookup.methods.values())
        if self.lookup.is_labelled:
            needs = f"No intervals or tests: they need {MIN_GROUPS} groups of each label."
            return [BRACKETS if bracketed else needs, *self.lookup.results.record.notes]
        retrieves = any(column.kind == "id_retrieval" for column in self.lookup.columns.values())
        fate = "misses in ID retrieval, and are left out elsewhere" if retrieves else "left out"
        return [
            BRACKETS
            if bracketed
            else f"No intervals or tests: they need per-pair values in {MIN_GROUPS} groups.",
            *[f"Unscored {unit_of(self.lookup)} are {fate}."] * partial,
            *self.lookup.results.record.notes,
        ]

    def name(self, method: str) -> Cell:
        return Cell(method, marks=self.marks.of_method(method))

    def heading(self, shown: Shown, ranked: bool = True) -> Cell:
        if shown.metric is None:
            return Cell(shown.heading, marks=shown.marks)
        column, marks = self.lookup.columns[shown.metric], self.marks.of_column(shown.metric)
        if ranked and (remark := self._rank(shown.metric).remark):
            marks.append(remark)
        twins = sum(caption(other) == caption(column) for other in self.lookup.columns.values())
        under = f"{detail(column)} ({shown.metric})".strip() if twins > 1 else detail(column)
        return Cell(shown.heading, under, [*shown.marks, *marks])

    def cell(self, method: str, shown: Shown, ranked: bool = True) -> Cell:
        if shown.metric is None:
            if method in shown.given:
                return number(shown.scale * shown.given[method], shown.decimals or 0)
            return Cell(NULL, marks=["Not measured."])
        figure = self.lookup.figure(method, shown.metric)
        ranking = self._rank(shown.metric) if ranked else Ranking()
        place: Literal["best", "tied"] | None = (
            "best" if method in ranking.best else "tied" if method in ranking.tied else None
        )
        return number(
            figure.value and shown.scale * figure.value,
            shown.decimals or self.lookup.columns[shown.metric].decimals,
            figure.interval
            and (shown.scale * figure.interval[0], shown.scale * figure.interval[1]),
            self.marks.of_figure(method, shown.metric),
            place,
        )

    def _coverage(self, method: str) -> Cell:
        statuses = self.lookup.methods[method].statuses
        return Cell(f"{statuses['ok']:,} of {sum(statuses.values()) - statuses['excluded']:,}")
