"""The figures of a report. Each function yields none if the run lacks what it needs."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..core.text import printable
from ..metrics.roc import roc_counter
from ..results.lookup import Figure, ResultLookup, detects, figures
from ..results.model import ColumnRecord
from .canvas import Plot, add_legend, label, look, panels
from .summary import detail, title

_SHAPE_PAIRS = 200
_CURVE_POINTS = 400
_LEADER = {"marker": "", "linewidth": 2, "zorder": 3}
_RIVAL = {"linestyle": "", "markersize": 2.4, "markeredgewidth": 0}


def intervals(lookup: ResultLookup) -> Iterator[Plot]:
    names = [label(lookup, method) for method in lookup.methods]
    size = 2.5, 0.9 + 0.2 * len(names)
    figure, grid = panels(len(lookup.columns), size, sharey=True)
    for axes, (metric, column) in zip(grid, lookup.columns.items(), strict=True):
        for row, method in enumerate(lookup.methods):
            found, style = lookup.figure(method, metric), look(lookup, method)
            if found.value is None:
                axes.text(0.5, row, "n/a", transform=axes.get_yaxis_transform(), va="center")
                continue
            axes.plot(
                found.interval or [], [row, row] if found.interval else [], color=style["color"]
            )
            axes.plot(found.value, row, **style)
        axes.set(title=_heading(column), ylim=(len(names) - 0.4, -0.6))
        axes.set_yticks(range(len(names)), names)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    yield Plot("Every figure", "Lines are 95% intervals.", figure)


def trade_off(lookup: ResultLookup) -> Iterator[Plot]:
    identities = [*_of_kind(lookup, "id_retrieval")[:1], *_of_kind(lookup, "id_similarity")[:1]]
    if not identities or not (poses := _of_kind(lookup, "pose_error")):
        return
    figure, grid = panels(len(identities), (3.1, 2.8))
    for axes, identity in zip(grid, identities, strict=True):
        for method in lookup.methods:
            x, y = lookup.figure(method, poses[0]), lookup.figure(method, identity)
            if x.value is not None and y.value is not None:
                style = look(lookup, method)
                line = {"color": style["color"], "linewidth": 0.8}
                axes.plot(x.interval or (x.value,) * 2, (y.value,) * 2, **line)
                axes.plot((x.value,) * 2, y.interval or (y.value,) * 2, **line)
                axes.plot(
                    x.value, y.value, **style, zorder=3 if lookup.methods[method].control else 4
                )
        axes.set_xlabel(_heading(lookup.columns[poses[0]], ", "))
        axes.set_ylabel(_heading(lookup.columns[identity], ", "))
    add_legend(figure, lookup, lookup.methods, linestyle="")
    caption = (
        "A swap should take the source's identity and keep the target's pose, so the upper left "
        "is best. Lines are 95% intervals."
    )
    yield Plot("Identity against pose", caption, figure)


def shape_errors(lookup: ResultLookup) -> Iterator[Plot]:
    """HifiFace's Figure 6."""
    for metric in _of_kind(lookup, "shape_error")[:1]:
        values = {
            name: found
            for name in lookup.contenders
            if (found := lookup.figure(name, metric).value) is not None
        }
        if not values:
            return
        scores = {name: lookup.scores(name, metric) for name in values}
        leader = min(
            values, key=lambda name: (-round(lookup.methods[name].coverage, 2), values[name])
        )
        gaps = scores[leader].references[0]
        rows = np.argsort(-gaps, kind="stable")[: min(_SHAPE_PAIRS, np.isfinite(gaps).sum())]
        rows = rows[np.argsort(scores[leader].values[0, rows], kind="stable")]
        figure, (axes,) = panels(1, (6.2, 2.8))
        places = np.arange(1, len(rows) + 1)
        axes.fill_between(places, gaps[rows], step="mid", color="#e4e4e4", linewidth=0, zorder=0)
        for name, own in scores.items():
            style = _LEADER if name == leader else _RIVAL
            axes.plot(places, own.values[0, rows], **look(lookup, name, **style))
        axes.set_xlabel(f"Pairs, sorted by the error of {printable(leader)}")
        axes.set(
            ylabel=_heading(lookup.columns[metric], ", "),
            xlim=(0.5, len(rows) + 0.5),
            ylim=(0, None),
        )
        add_legend(figure, lookup, scores)
        chosen = f"all {len(rows)} pairs"
        if len(rows) == _SHAPE_PAIRS:
            chosen = f"the {len(rows)} pairs whose source and target differ most in shape"
        caption = (
            f"Shape error on {chosen}, as in HifiFace's Figure 6. "
            "Grey is the error of the unchanged target."
        )
        yield Plot("Shape error, pair by pair", caption, figure)


def roc_curves(lookup: ResultLookup) -> Iterator[Plot]:
    # The columns of one detector share their scores.
    columns = sorted(
        lookup.columns.items(), key=lambda named: named[1].settings.get("level") != "video"
    )
    detectors = {_detector(c): name for name, c in columns if detects(c)}
    if not detectors:
        return
    figure, grid = panels(len(detectors), (2.6, 2.8))
    for axes, (name, metric) in zip(grid, detectors.items(), strict=True):
        axes.plot((0, 100), (0, 100), color="#cccccc", linewidth=0.8)
        for method in lookup.methods:
            scores = lookup.scores(method, metric)
            if len((classes := scores.classes()).fake) and len(classes.real):
                count = roc_counter(classes.as_one_group(), 1)
                true, false = (100 * part[:, 0] / part[-1, 0] for part in count(np.ones((1, 1))))
                kept = np.unique(np.linspace(0, len(true) - 1, _CURVE_POINTS).round().astype(int))
                axes.plot(false[kept], true[kept], **look(lookup, method, marker=""))
        level = lookup.columns[metric].settings.get("level", "frame")
        axes.set(title=name, xlabel=f"Real {level}s flagged (%)", ylabel="Fakes flagged (%)")
        axes.set_box_aspect(1)
    add_legend(figure, lookup, lookup.methods, marker="")
    caption = "The diagonal is chance."
    yield Plot("ROC curves", caption, figure)


def degradation_curves(lookup: ResultLookup) -> Iterator[Plot]:
    for metric, own in lookup.results.sweeps.groupby("metric", sort=False):
        kinds, column = own.groupby("degradation", sort=False), lookup.columns[str(metric)]
        figure, grid = panels(len(kinds), (1.9, 2.3), across=5, sharey=True)
        for axes, (kind, swept) in zip(grid, kinds, strict=True):
            strengths = sorted(swept["strength"].unique())
            steps = [figures(swept[swept["strength"] == strength]) for strength in strengths]
            for method in swept["method"].unique():
                key = method, str(metric)
                found = [lookup.figure(*key), *(step.get(key, Figure(None)) for step in steps)]
                _curve(axes, [0, *strengths], found, look(lookup, method))
            axes.set(title=str(kind), xlabel="Strength", xticks=[0, *strengths])
        grid[0].set_ylabel(_heading(column))
        add_legend(figure, lookup, own["method"].unique())
        caption = "Real and fake frames are degraded alike; 0 is clean. Bands are 95% intervals."
        yield Plot(f"{column.label} under degradation: {detail(column)}", caption, figure)


def step_curves(
    lookup: ResultLookup, steps: dict[str, int], picked: str | None = None
) -> Iterator[Plot]:
    figure, grid = panels(len(lookup.columns), (2.5, 2.1))
    for axes, (metric, column) in zip(grid, lookup.columns.items(), strict=True):
        found = [lookup.figure(method, metric) for method in steps]
        _curve(axes, list(steps.values()), found, {"color": "#0072b2", "marker": "o"})
        for step, point in zip(steps.values(), found, strict=True):
            if point.value is not None and point.n_scored < point.n_expected:
                axes.plot(step, point.value, "o", color="#0072b2", markerfacecolor="white")
        if picked:
            axes.axvline(steps[picked], color="#d55e00", linewidth=0.8, linestyle="--")
        axes.set(title=_heading(column), xlabel="Step")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    caption = "On all pairs. Bands are 95% intervals, and hollow points have partial coverage."
    first, *_, last = steps
    yield Plot(
        f"From {first} to {last}",
        caption + (" The dashed line is the pick." if picked else ""),
        figure,
    )


def _curve(axes: Axes, x: Sequence[int], found: Sequence[Figure], style: dict[str, Any]) -> None:
    low, high = np.array([point.interval or (None, None) for point in found], float).T
    axes.fill_between(x, low, high, color=style["color"], alpha=0.13, linewidth=0)
    axes.plot(x, np.array([point.value for point in found], float), **style, markersize=3.5)


def _of_kind(lookup: ResultLookup, kind: str) -> list[str]:
    return [name for name, column in lookup.columns.items() if column.kind == kind]


def _heading(column: ColumnRecord, separator: str = "\n") -> str:
    return separator.join(map(printable, filter(None, (title(column), detail(column)))))


def _detector(column: ColumnRecord) -> str:
    return printable(("linear probe on " if column.kind == "probe_auc" else "") + detail(column))
