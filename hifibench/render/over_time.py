"""Each method's worst clips: identity and flicker frame by frame, and the frames at the worst."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..results.choices import Chooser, Moment
from ..results.lookup import ResultLookup
from ..results.pictures import Pictures
from .across import FAILURES, Tile
from .summary import caption
from .table import number


@dataclass(frozen=True)
class Curve:
    title: str
    low: str
    high: str
    path: str  # for SVG: x counts the clip's frames, and y runs from 0 at `high` to 100 at `low`


@dataclass(frozen=True)
class ClipView:
    name: str
    why: str
    numbers: list[int]  # of its frames
    worst: int  # this and the next two count from the clip's first frame
    failed: list[int]
    strip: dict[int, tuple[Tile, Tile]]  # target and swap; empty if no picture is at hand
    curves: list[Curve]


def worst_clips(
    lookup: ResultLookup, chooser: Chooser, pictures: Pictures | None
) -> dict[str, list[ClipView]]:
    """By method. A column has one scale for them all, so that a steady clip looks steady."""
    methods = () if lookup.is_labelled else lookup.contenders
    moments = {method: own for method in methods if (own := chooser.moments(method))}
    if not moments:
        return {}
    values = {
        metric: {method: lookup.scores(method, metric).per_pair for method in moments}
        for metric in chooser.over_time
    }
    scales = {}
    for metric, of in values.items():
        shown = np.concatenate([of[m][moment.clip] for m in moments for moment in moments[m]])
        if len(shown := shown[~np.isnan(shown)]):
            low = shown.min() if lookup.columns[metric].higher_is_better else 0
            scales[metric] = float(low), float(shown.max())

    def view(method: str, moment: Moment) -> ClipView:
        pairs, statuses = lookup.results.pairs, lookup.statuses(method)
        column, own = lookup.columns[moment.metric], values[moment.metric][method]
        mean, worst = (
            number(float(value), column.decimals).text
            for value in (np.nanmean(own[moment.clip]), own[moment.frame])
        )
        places = {row: place for place, row in enumerate(moment.clip.tolist())}
        numbers = pairs["target_frame"].iloc[moment.clip].tolist()
        strip = {}
        for row in moment.strip.tolist():
            found = pictures and pictures.of_pair(method, pairs["pair_id"].iloc[row])
            _, target, swap = found or (None,) * 3
            strip[places[row]] = Tile(target), Tile(swap, FAILURES.get(statuses[row]))
        return ClipView(
            pairs["video"].iloc[moment.frame],
            f"Has the worst {'frame' if moment.by_peak else 'mean'} by {caption(column)}: "
            f"{mean} on average, and {worst} at frame {numbers[places[moment.frame]]}.",
            numbers,
            places[moment.frame],
            np.flatnonzero(statuses[moment.clip] != "ok").tolist(),
            strip if any(tile.picture for tiles in strip.values() for tile in tiles) else {},
            [
                _curve(lookup, metric, values[metric][method][moment.clip], *scale)
                for metric, scale in scales.items()
            ],
        )

    return {method: [view(method, moment) for moment in own] for method, own in moments.items()}


def _curve(lookup: ResultLookup, metric: str, values: Array, low: float, high: float) -> Curve:
    """The line breaks at a frame without a value; `h0` leaves a dot where one stands alone."""
    column, heights = lookup.columns[metric], 100 * (values - low) / (high - low or 1)
    known = ~np.isnan(values)
    steps = [
        f"{'L' if x and known[x - 1] else 'M'}{x},{100 - heights[x]:.1f}h0"
        for x in np.flatnonzero(known)
    ]
    ends = (number(end, column.decimals).text for end in (low, high))
    return Curve(caption(column), next(ends), next(ends), "".join(steps))
