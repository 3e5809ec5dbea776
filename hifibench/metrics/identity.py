"""Whether a swap looks like its source to a face recogniser."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt

from ..core.arrays import Array, unit
from .aggregate import Aggregate
from .metric import Features, NetworkMetric, PairMetric, Score, aggregated, undefined

_BLOCK_VALUES = 1 << 24


class IdSimilarity(PairMetric):
    title = "ID similarity"
    output = "identity"
    higher_is_better = True
    needs_sources = True
    decimals = 3

    def values(self, swap: Array, source: Array, target: Array) -> Array:
        return np.asarray(np.einsum("nd,nd->n", unit(swap), unit(source)))


class IdRetrieval(NetworkMetric):
    title = "ID retrieval"
    output = "identity"
    higher_is_better = True
    needs_sources = True
    unit = "%"

    # Every real frame; all but the pair's own source frame; sources only; one mean per identity.
    gallery: Literal["all", "others", "sources", "means"] = "all"
    top_k: PositiveInt = 1

    def label(self, network_kind: str | None) -> str:
        return self.title if self.top_k == 1 else f"{self.title}, top {self.top_k}"

    def aggregate(self) -> Aggregate:
        return Aggregate(statistic="rate")

    def score(self, features: Features) -> Score:
        gallery, owners = self._gallery(features)
        wanted = features.real_identities[features.source_rows]
        if self.gallery == "others" and (np.bincount(owners)[wanted] < 2).any():
            return undefined(
                "the gallery `others` needs a second frame of every source's identity", len(wanted)
            )
        if len(np.unique(owners)) <= self.top_k:
            return undefined(
                f"top-{self.top_k} needs more than {self.top_k} identities", len(wanted)
            )
        values = np.zeros(len(wanted))  # a swap without a face is a miss
        scored = np.flatnonzero(features.scored)
        step = max(1, _BLOCK_VALUES // len(gallery))
        for rows in np.split(scored, range(step, len(scored), step)):
            cosines = unit(features.swap[rows]) @ gallery.T
            if self.gallery == "others":
                cosines[np.arange(len(rows)), features.source_rows[rows]] = -np.inf
            own = owners == wanted[rows, None]
            best = cosines.max(axis=1, where=own, initial=-np.inf, keepdims=True)
            # Ties count against the swap, or a recogniser that says one thing would score 100.
            rivals = np.count_nonzero(~(own | (cosines < best)), axis=1)
            values[rows] = 100 * (rivals < self.top_k)
        return aggregated(self.aggregate(), features, values, np.full(len(values), np.nan))

    def _gallery(self, features: Features) -> tuple[Array, Array]:
        vectors, owners = unit(features.real), features.real_identities
        if self.gallery == "sources":
            return vectors[features.real_is_source], owners[features.real_is_source]
        if self.gallery == "means":
            people, rows = np.unique(owners, return_inverse=True)
            sums = np.zeros((len(people), vectors.shape[1]), vectors.dtype)
            np.add.at(sums, rows, vectors)
            return unit(sums), people
        return vectors, owners
