"""Whether a swap looks like its source, and unlike its target, to a face recogniser."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt

from ..core.arrays import Array, unit
from .aggregate import Aggregate
from .metric import Features, NetworkMetric, PairMetric, Score, aggregated, undefined

_BLOCK_VALUES = 1 << 24
# Two real faces are plainly of one person if their cosine distance is far below the gallery's
# median: by this many deviations of its logarithm or, among too few for those, at this share.
# With dlib and SFace, look-alikes in the London and ORL sets reach 7.5 deviations and 0.23.
_DEVIATIONS, _SHARE = 10, 0.18
_FEW, _ENOUGH = 30, 1000


class IdSimilarity(PairMetric):
    title = "ID similarity"
    output = "identity"
    higher_is_better = True
    needs_sources = True
    decimals = 3

    def values(self, swap: Array, source: Array, target: Array) -> Array:
        return np.asarray(np.einsum("nd,nd->n", unit(swap), unit(source)))


class IdLeakage(PairMetric):
    title = "ID leakage"
    output = "identity"
    higher_is_better = False
    decimals = 3

    def values(self, swap: Array, source: Array, target: Array) -> Array:
        return np.asarray(np.vecdot(unit(swap), unit(target)))


class SourceLeakage(IdLeakage):
    """What a perfect swap would leak, since a source resembles its target a little already."""

    title = "Source's own leakage"
    needs_sources = True
    is_ranked = False

    def values(self, swap: Array, source: Array, target: Array) -> Array:
        return super().values(source, source, target)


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
        alike = None if features.identities_known else _one_person_above(gallery, owners)
        values = np.zeros(len(wanted))  # a swap without a face is a miss
        scored = np.flatnonzero(features.scored)
        step = max(1, _BLOCK_VALUES // len(gallery))
        for rows in np.split(scored, range(step, len(scored), step)):
            cosines = unit(features.swap[rows]) @ gallery.T
            if self.gallery == "others":
                cosines[np.arange(len(rows)), features.source_rows[rows]] = -np.inf
            own = owners == wanted[rows, None]
            hits = self._hits(cosines, own)
            values[rows] = 100 * hits
            if alike is not None:
                sources = unit(features.real[features.source_rows[rows[~hits]]])
                if self._hits(cosines[~hits], own[~hits] | (sources @ gallery.T > alike)).any():
                    return undefined(
                        "a swap finds its source's person under another name; add the columns "
                        "source_identity and target_identity, with one name for each person",
                        len(wanted),
                    )
        return aggregated(self.aggregate(), features, values, np.full(len(values), np.nan))

    def _hits(self, cosines: Array, own: Array) -> Array:
        best = cosines.max(axis=1, where=own, initial=-np.inf, keepdims=True)
        # Ties count against the swap, or a recogniser that says one thing would score 100.
        return np.asarray(np.count_nonzero(~(own | (cosines < best)), axis=1) < self.top_k)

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


def _one_person_above(gallery: Array, owners: Array) -> float:
    """The cosine above which two real faces are plainly one person's, on this gallery's scale."""
    firsts = np.unique(owners, return_index=True)[1]
    faces = gallery[firsts[:: 1 + len(firsts) // _ENOUGH]]
    distances = 1 - (faces @ faces.T)[np.triu_indices(len(faces), 1)]
    logs = np.log(distances.clip(1e-6))
    usual = np.median(logs)
    if usual < np.log(1e-5):  # the recogniser tells nobody apart, and the rest is rounding
        return np.inf
    deviation = 1.4826 * np.median(np.abs(logs - usual))
    share = _SHARE if len(faces) < _FEW else min(np.exp(-_DEVIATIONS * deviation), 0.5)
    return float(1 - share * np.exp(usual))
