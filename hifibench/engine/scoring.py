"""From cached features to finished columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from ..core.arrays import Array, unit
from ..metrics.aggregate import codes
from ..metrics.detection import Detection
from ..metrics.metric import DerivedMetric, Features, Metric, NetworkMetric, Score, undefined
from ..networks.comparison import Comparison
from ..networks.network import Network
from ..networks.scores import ScoreTable
from ..results.pairs import group_codes, video_codes
from .compared import compared_features, why_nothing_compares
from .extraction import Extracted, Extraction
from .extractors import feature_name


@dataclass(frozen=True)
class MetricResult:
    """One method's result in one column. Per-pair arrays span the whole pair table."""

    score: Score
    n_expected: int
    n_groups: int
    source_lean: float | None = None  # the share of swaps nearer to their source than their target


class Scorer:
    def __init__(self, extraction: Extraction, swaps: Mapping[str, Extracted]) -> None:
        self._extraction, self._swaps, plan = extraction, swaps, extraction.plan
        self._plan, track = plan, extraction.reals.track
        names = pd.concat([plan.pairs["target_identity"], plan.pairs["source_identity"]])
        people, owners = pd.factorize(names)[0].reshape(2, -1), np.zeros(len(track), int)
        is_source = np.zeros(len(track), bool)
        owners[plan.target_rows] = people[0]
        if plan.table.has_sources:
            owners[plan.source_rows], is_source[plan.source_rows] = people[1], True
        # Copies of one picture are one entry of the gallery, wherever their files lie.
        self._contents, with_face = track.contents(), np.flatnonzero(track.ok)
        pictures = np.unique(self._contents[with_face], return_inverse=True)[1]
        entries = np.full(len(track), -1)
        entries[with_face] = codes(pictures * (owners.max() + 1) + owners[with_face])
        self._frames = with_face[np.unique(entries[with_face], return_index=True)[1]]
        self._identities = codes(owners[self._frames])
        self._is_source = np.isin(np.arange(len(self._frames)), entries[is_source])
        self._target_rows, self._source_rows = entries[plan.target_rows], entries[plan.source_rows]
        self._real = lru_cache(maxsize=1)(self._read_real)

    def result(self, method: str, metric: NetworkMetric) -> MetricResult:
        chosen, network = self._plan.pairs_of(metric), self._plan.protocol.network(metric.network)
        rows = np.flatnonzero(chosen & (self._target_rows >= 0) & (self._source_rows >= 0))
        if not len(rows):
            reason = (
                "every pair is excluded"
                if chosen.any()
                else f"no pair is known to be in the split '{metric.split}'"
            )
            return MetricResult(undefined(reason), 0, 0)
        if isinstance(network, Comparison):
            features, rows = compared_features(self._extraction, self._swaps[method], metric, rows)
            if not len(rows):
                return MetricResult(undefined(why_nothing_compares(network)), 0, 0)
        else:
            features = self._features(method, metric, rows, metric.output)
        lean = _source_lean(features, metric.output) if self._plan.table.has_sources else None
        used = features.swap[features.scored], features.real
        if broken := sum(int((~np.isfinite(part)).any(axis=1).sum()) for part in used):
            score = undefined(f"{metric.network} gave NaN or infinite values for {broken} frames")
        else:
            score = metric.score(features)
        if (
            metric.evidence
            and metric.evidence in network.outputs
            and score.estimate.value is not None
        ):
            evidence = self._features(method, metric, rows, metric.evidence)
            score = replace(score, defect=metric.defect(evidence))

        def spread(values: Array | None) -> Array | None:
            if values is None:
                return None
            whole = np.full(len(chosen), np.nan)
            whole[rows] = values
            return whole

        if isinstance(network, Comparison) and score.references is not None:
            score.references[~features.scored] = np.nan  # they are known only beside a swap
        score = replace(score, values=spread(score.values), references=spread(score.references))
        groups = len(np.unique(features.groups[features.scored]))
        return MetricResult(score, len(rows) - score.n_exempt, groups, lean)

    def _features(self, method: str, metric: NetworkMetric, rows: Array, output: str) -> Features:
        pairs, network = self._plan.pairs.iloc[rows], self._plan.protocol.network(metric.network)
        swaps = self._swaps[method]
        scored = swaps.track.ok[rows]
        places = np.stack([self._source_rows[rows], self._target_rows[rows]])
        entries = np.arange(len(self._frames)) if metric.reads_gallery else np.unique(places)
        source_rows, target_rows = np.searchsorted(entries, places)
        if isinstance(network, ScoreTable):
            swap, real, listed = network.look_up(method, pairs["pair_id"].tolist())
            scored &= listed
            source_rows = target_rows = np.arange(len(rows))
        else:
            name = feature_name(metric)
            frames = self._frames[entries]  # of its copies, one that this network has seen
            frames[source_rows] = self._plan.source_rows[rows]
            frames[target_rows] = self._plan.target_rows[rows]
            real = output_of(self._real(name, frames.tobytes()), network, metric, output).copy()
            swap = np.full((len(rows), real.shape[1]), np.nan, real.dtype)
            if scored.any():
                found = swaps.matrix(self._extraction.extractors[name], rows[scored])
                swap[scored] = output_of(found, network, metric, output)
            # A real frame that is handed back must tie with itself, whatever batch it was in.
            contents = swaps.track[rows].contents()
            for own in (source_rows, target_rows):
                same = scored & (contents == self._contents[self._frames[entries[own]]])
                swap[same] = real[own[same]]
        return Features(
            swap,
            scored,
            group_codes(pairs),
            video_codes(pairs),
            real,
            self._identities[entries],
            self._is_source[entries],
            source_rows,
            target_rows,
            self._plan.table.names_people,
            holds_log_odds(metric, network),
            self._plan.numbers[rows] if metric.needs_clips else None,
        )

    def _read_real(self, extractor: str, frames: bytes) -> Array:
        rows = np.frombuffer(frames, int)
        return self._extraction.reals.matrix(self._extraction.extractors[extractor], rows)


def with_derived(
    metrics: Mapping[str, Metric], measured: Mapping[str, MetricResult]
) -> dict[str, MetricResult]:
    """One method's results in the metrics' order, with those that derive from others."""
    results = {}
    for name, metric in metrics.items():
        if not isinstance(metric, DerivedMetric):
            results[name] = measured[name]
            continue
        inputs = {term: measured[term] for term in metric.inputs()}
        thinnest = min(inputs.values(), key=lambda result: result.score.n_scored)
        estimate = metric.combine(
            {term: c.score.estimate for term, c in inputs.items()}, thinnest.n_groups
        )
        defects = dict.fromkeys(c.score.defect for c in inputs.values() if c.score.defect)
        defect = " ".join(defects) if defects and estimate.value is not None else None
        score = Score(estimate, thinnest.score.n_scored, defect=defect)
        results[name] = MetricResult(score, thinnest.n_expected, thinnest.n_groups)
    return results


def holds_log_odds(metric: NetworkMetric, network: Network) -> bool:
    """Whether the column's per-pair values are log-odds, where more than their order matters."""
    ranks = not isinstance(metric, Detection) or (
        metric.level == "frame" and metric.aggregate().is_roc
    )
    return not ranks and "log_odds" in network.outputs


def output_of(rows: Array, network: Network, metric: NetworkMetric, output: str) -> Array:
    if output != "fake" or "log_odds" not in network.outputs:
        return rows[:, network.outputs[output]]
    # A confident detector's probabilities round to 1, and would tie.
    log_odds = rows[:, network.outputs["log_odds"]].astype(np.float64)
    aggregate = metric.aggregate()
    if aggregate and aggregate.level == "video" and not holds_log_odds(metric, network):
        return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))  # for a plug-in's plain mean
    return log_odds


def _source_lean(features: Features, output: str) -> float | None:
    if output not in ("identity", "pose") or not features.scored.any():
        return None
    three = (rows[features.scored] for rows in (features.swap, features.source, features.target))
    swap, source, target = map(unit, three) if output == "identity" else three
    return float(
        np.mean(np.linalg.norm(swap - source, axis=1) < np.linalg.norm(swap - target, axis=1))
    )
