"""Metrics that give each clip a figure. Every clip then counts the same, however long it is."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array
from .aggregate import Aggregate
from .metric import Features, NetworkMetric, Score, aggregated, undefined


@dataclass(frozen=True)
class ClipFeatures:
    """A row for each scored frame of one clip, in order."""

    swap: Array
    source: Array
    target: Array
    follows: Array  # whether the row before is of the frame before


class ClipMetric(NetworkMetric):
    needs_clips = True
    reads_gallery = False

    def figure(self, clip: ClipFeatures) -> Array | float:
        """One number, or one for each frame, whose mean it is. NaN where there is none."""
        raise TypeError(f"{type(self).__name__} must define figure()")

    def why_exempt(self) -> str:
        """What is the matter with a target that has no figure even as its own swap."""
        return "no target has two consecutive frames with a face"

    def aggregate(self) -> Aggregate:
        return Aggregate(level="video")

    def score(self, features: Features) -> Score:
        assert features.numbers is not None
        numbers, order = features.numbers, np.lexsort((features.numbers, features.videos))
        values, references = np.full((2, len(order)), np.nan)
        n_scored = n_exempt = 0

        def figure(rows: Array, swap: Array) -> Array | float:
            reals = (
                features.real[own[rows]] for own in (features.source_rows, features.target_rows)
            )
            follows = np.diff(numbers[rows], prepend=-2) == 1
            return self.figure(ClipFeatures(*(a.astype(float) for a in (swap, *reals)), follows))  # type: ignore[call-arg]

        for rows in np.split(order, np.flatnonzero(np.diff(features.videos[order])) + 1):
            references[rows] = figure(rows, features.real[features.target_rows[rows]])
            if np.isnan(references[rows]).all():
                n_exempt += len(rows)
            elif len(rows := rows[features.scored[rows]]):
                values[rows] = figure(rows, features.swap[rows])
                n_scored += 0 if np.isnan(values[rows]).all() else len(rows)
        if n_exempt == len(order):
            return replace(undefined(self.why_exempt()), n_exempt=n_exempt)
        measured = replace(features, scored=~np.isnan(values))
        score = aggregated(self.aggregate(), measured, values, references)
        return replace(score, n_scored=n_scored, n_exempt=n_exempt)
