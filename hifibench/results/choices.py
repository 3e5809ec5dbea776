"""Which pairs and moments a figure shows. A run and its reports make the same choices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..core.arrays import Array
from .model import ColumnRecord, RunRecord
from .pairs import group_codes
from .timelines import timelines

COMPARED = 6  # pairs in a view across methods
_STRIP = 7  # frames
_OVER_TIME = ("flicker", "id_drift", "id_similarity")


@dataclass(frozen=True)
class Moment:
    """One of a method's worst clips, and its worst frame. All are rows of the pair table."""

    metric: str
    by_peak: bool  # whether the clip was chosen for that frame, and not for its mean
    clip: Array
    frame: int

    @property
    def strip(self) -> Array:
        middle = int(np.argmax(self.clip == self.frame))
        start = max(0, min(middle - _STRIP // 2, len(self.clip) - _STRIP))
        return self.clip[start : start + _STRIP]


class Chooser:
    """Gives rows of the pair table."""

    def __init__(self, record: RunRecord, pairs: pd.DataFrame, samples: pd.DataFrame) -> None:
        self._record, self._pairs, self._samples = record, pairs, samples
        self.contenders = [name for name, method in record.methods.items() if not method.control]
        kinds = {name: c.kind for name, c in record.columns.items() if c.aggregate and c.is_ranked}
        # The columns that can order pairs, the most telling first.
        self.orderings = sorted(
            kinds, key=lambda name: (kinds[name] == "id_retrieval", kinds[name] != "id_similarity")
        )
        firsts = (next((n for n in kinds if kinds[n] == kind), None) for kind in _OVER_TIME)
        self.over_time = [name for name in firsts if name]

    def drawn(self, count: int = COMPARED, seed: int = 0) -> Array:
        """At random, whatever became of their swaps."""
        order = np.random.default_rng(seed).permutation(len(self._pairs))
        excluded = self._rows[(self._samples["status"] == "excluded").to_numpy(bool)]
        return self._spread(order[~np.isin(order, excluded)], count)

    def extreme(
        self, end: str, metric: str, methods: Sequence[str], count: int = COMPARED
    ) -> Array:
        """The `best` or `worst` by the methods' mean, or the most `disputed` by their range."""
        merits = np.array([self._merits(method, metric) for method in methods])
        mean = merits.mean(axis=0)
        key = {"best": -mean, "worst": mean, "disputed": -np.ptp(merits, axis=0)}[end]
        order = np.argsort(key, kind="stable")
        return self._spread(order[~np.isnan(key[order])], count)

    def moments(self, method: str) -> list[Moment]:
        """The worst clip in each column over time, and the clip with the worst single flicker."""
        found: dict[int, Moment] = {}
        for moment in self._moments(method) if self._clips else ():
            found.setdefault(moment.clip[0], moment)
        return list(found.values())

    def _moments(self, method: str) -> Iterator[Moment]:
        for metric in self.over_time:
            merits = self._merits(method, metric)
            if not (clips := [rows for rows in self._clips if not np.isnan(merits[rows]).all()]):
                continue
            for by_peak in (False, True)[: 1 + (self._record.columns[metric].kind == "flicker")]:
                figures = [
                    np.nanmin(merits[rows]) if by_peak else np.nanmean(merits[rows])
                    for rows in clips
                ]
                clip = clips[np.argmin(figures)]
                yield Moment(metric, by_peak, clip, int(clip[np.nanargmin(merits[clip])]))

    def _merits(self, method: str, metric: str) -> Array:
        """Higher is better; NaN where the pair has no value or its swap failed."""
        own = (self._samples["method"] == method) & (self._samples["status"] == "ok")
        merits, kept = np.full(len(self._pairs), np.nan), own.to_numpy(bool)
        merits[self._rows[kept]] = self._samples[metric].to_numpy(float)[kept]
        return merits if _high_is_good(self._record.columns[metric]) else -merits

    def _spread(self, order: Array, count: int) -> Array:
        """No group gives a second pair before every other has given one."""
        groups = pd.Series(group_codes(self._pairs)[order])
        turns = groups.groupby(groups).cumcount().to_numpy()
        return order[np.sort(np.argsort(turns, kind="stable")[:count])]

    @cached_property
    def _rows(self) -> Array:
        """Of each sample."""
        return np.asarray(
            pd.Index(self._pairs["pair_id"]).get_indexer(pd.Index(self._samples["pair_id"]))
        )

    @cached_property
    def _clips(self) -> list[Array]:
        return timelines(self._pairs)


def _high_is_good(column: ColumnRecord) -> bool:
    assert column.aggregate is not None
    return column.higher_is_better != column.aggregate.falls_as_values_rise
