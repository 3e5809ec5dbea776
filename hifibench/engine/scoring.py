"""From cached features to finished columns."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from ..core.arrays import Array, unit
from ..media.degradations import Degradation
from ..metrics.metric import Features, NetworkMetric, Score, undefined
from ..networks.network import Network
from ..networks.scores import Scores
from ..results.pairs import group_codes, in_split, video_codes
from .extraction import Extraction
from .extractor import feature_key


@dataclass(frozen=True)
class Cell:
    """One method's result in one column. Per-pair arrays span the whole pair table."""

    score: Score
    n_expected: int
    n_groups: int
    source_lean: float | None = None  # the share of swaps nearer to their source than their target


class Scorer:
    def __init__(self, extraction: Extraction) -> None:
        self._extraction, self._plan = extraction, extraction.plan
        pairs, reals = self._plan.table.pairs, extraction.reals
        owners = {pair.target: pair.target_identity for pair in pairs}
        sources = {pair.source: pair.source_identity for pair in pairs if pair.source}
        # Copies of one picture are one entry of the gallery, wherever their files lie.
        entries = {
            f: (reals[f].key(), name) for f, name in (owners | sources).items() if reals[f].face
        }
        gallery = {entry: index for index, entry in enumerate(dict.fromkeys(entries.values()))}
        row = {frame: gallery[entry] for frame, entry in entries.items()}
        self._real_keys = [key for key, _ in gallery]
        self._identities = pd.factorize(pd.Series([name for _, name in gallery], dtype=object))[0]
        self._is_source = np.isin(
            np.arange(len(gallery)), [row.get(frame, -1) for frame in sources]
        )
        self._target_rows = np.array([row.get(pair.target, -1) for pair in pairs])
        self._source_rows = np.array([row.get(pair.frames[-1], -1) for pair in pairs])
        self._real = lru_cache(maxsize=1)(self._read_real)

    def cell(self, method: str, metric: NetworkMetric) -> Cell:
        chosen = in_split(self._plan.pairs, metric.split)
        rows = np.flatnonzero(chosen & (self._target_rows >= 0) & (self._source_rows >= 0))
        if not len(rows):
            reason = (
                "every pair is excluded"
                if chosen.any()
                else f"no pair is known to be in the split '{metric.split}'"
            )
            return Cell(undefined(reason), 0, 0)
        features = self._features(method, metric, rows)
        used = features.swap[features.scored], features.real
        if broken := sum(int((~np.isfinite(part)).any(axis=1).sum()) for part in used):
            score = undefined(f"{metric.network} gave NaN or infinite values for {broken} frames")
        else:
            score = metric.score(features)

        def spread(values: Array | None) -> Array | None:
            if values is None:
                return None
            whole = np.full(len(chosen), np.nan)
            whole[rows] = values
            return whole

        score = replace(score, values=spread(score.values), references=spread(score.references))
        lean = _source_lean(features, metric.output) if self._plan.table.has_sources else None
        return Cell(score, len(rows), len(np.unique(features.groups[features.scored])), lean)

    def _features(self, method: str, metric: NetworkMetric, rows: Array) -> Features:
        pairs, network = self._plan.pairs.iloc[rows], self._plan.protocol.network(metric.network)
        names = pairs["pair_id"].tolist()
        swaps = [self._extraction.swaps[method][name] for name in names]
        scored = np.array([swap.face is not None for swap in swaps])
        source_rows, target_rows = self._source_rows[rows], self._target_rows[rows]
        if isinstance(network, Scores):
            swap, real, listed = network.look_up(method, names)
            scored &= listed
            source_rows = target_rows = np.arange(len(rows))
        else:
            real = _output(self._real(metric.network, metric.degradation), network, metric)
            swap = np.full((len(rows), real.shape[1]), np.nan, real.dtype)
            if keys := [feature_key(s.key(), metric.degradation) for s in swaps if s.face]:
                found = self._extraction.extractors[metric.network].rows(keys)
                swap[scored] = _output(found, network, metric)
        return Features(
            swap,
            scored,
            group_codes(pairs),
            video_codes(pairs),
            real,
            self._identities,
            self._is_source,
            source_rows,
            target_rows,
        )

    def _read_real(self, network: str, degradation: Degradation | None) -> Array:
        keys = [feature_key(key, degradation) for key in self._real_keys]
        return self._extraction.extractors[network].rows(keys)


def _output(rows: Array, network: Network, metric: NetworkMetric) -> Array:
    if metric.output != "fake" or "log_odds" not in network.outputs:
        return rows[:, network.outputs[metric.output]]
    # A confident detector's probabilities round to 1, and would tie. Only videos need them.
    log_odds, aggregate = (
        rows[:, network.outputs["log_odds"]].astype(np.float64),
        metric.aggregate(),
    )
    return (
        np.exp(-np.logaddexp(0, -log_odds))
        if aggregate and aggregate.level == "video"
        else log_odds
    )


def _source_lean(features: Features, output: str) -> float | None:
    if output not in ("identity", "pose") or not features.scored.any():
        return None
    three = (rows[features.scored] for rows in (features.swap, features.source, features.target))
    swap, source, target = map(unit, three) if output == "identity" else three
    return float(
        np.mean(np.linalg.norm(swap - source, axis=1) < np.linalg.norm(swap - target, axis=1))
    )
