"""From a detector's scores for a labelled set's frames to finished columns."""

from collections.abc import Mapping

import numpy as np

from ..core.arrays import Array
from ..metrics.aggregate import Aggregate, codes
from ..metrics.metric import NetworkMetric, Score, undefined
from ..networks.scores import ScoreTable
from ..results.pairs import group_codes, video_codes
from .extraction import Extracted, Extraction
from .extractors import feature_name
from .listed import listed_scores
from .plan import Plan
from .scoring import MetricResult, holds_log_odds, output_of


class ItemScorer:
    def __init__(self, extraction: Extraction, rows: Mapping[str, Extracted]) -> None:
        self._extraction, self._rows, self._plan = extraction, rows, extraction.plan
        self._groups, self._videos = group_codes(self._plan.pairs), video_codes(self._plan.pairs)
        self._listed: dict[str, tuple[Array, Array]] = {}

    def result(self, method: str, metric: NetworkMetric) -> MetricResult:
        labelling, aggregate = self._plan.table.labelling, aggregate_of(self._plan, metric)
        assert labelling is not None and aggregate is not None
        if not (chosen := labelling.rows[method] & self._plan.pairs_of(metric)).any():
            return MetricResult(undefined(f"no item is in the split '{metric.split}'"), 0, 0)
        units = self._videos if aggregate.level == "video" else np.arange(len(chosen))
        values, scored, problem = self._scores(method, metric, aggregate, chosen)
        n_expected, n_scored = (len(np.unique(units[rows])) for rows in (chosen, scored))
        if problem or not n_scored:
            return MetricResult(undefined(problem or "no item was scored"), n_expected, 0)
        if labelling.rules.faceless == "half" and aggregate.level == "video":
            faceless = chosen & ~np.isin(units, units[scored])
            if faceless.any() and not aggregate.log_odds and (abs(values - 0.5) > 0.5).any():
                reason = "an unscored video cannot take 0.5, since the scores are not probabilities"
                return MetricResult(undefined(reason, n_scored), n_expected, 0)
            values[faceless] = 0 if aggregate.log_odds else 0.5
        labels = np.where(chosen, labelling.is_fake, np.nan)
        own = values[chosen], labels[chosen], codes(self._groups[chosen]), self._videos[chosen]
        score = Score(aggregate.estimate(*own), n_scored, values, labels)
        return MetricResult(score, n_expected, len(np.unique(self._groups[scored])))

    def _scores(
        self, method: str, metric: NetworkMetric, aggregate: Aggregate, chosen: Array
    ) -> tuple[Array, Array, str | None]:
        """For every pair: its score, whether it has one, and why there can be no figure."""
        network, values = self._plan.protocol.network(metric.network), np.full(len(chosen), np.nan)
        if isinstance(network, ScoreTable):
            if metric.network not in self._listed:
                self._listed[metric.network] = listed_scores(network, self._plan.table)
            listed, of_video = self._listed[metric.network]
            scored = chosen & ~np.isnan(listed)
            values[scored] = listed[scored]
            if aggregate.level == "frame" and of_video[scored].any():
                return values, scored, "the table scores whole videos; set the level to video"
        elif (scored := chosen & self._rows[method].track.ok).any():
            extractor = self._extraction.extractors[feature_name(metric)]
            rows = self._rows[method].matrix(extractor, np.flatnonzero(scored))
            values[scored] = output_of(rows, network, metric, metric.output)[:, 0]
        broken = int((~np.isfinite(values[scored])).sum())
        problem = f"{metric.network} gave NaN or infinite values for {broken} frames"
        return values, scored, problem if broken else None


def aggregate_of(plan: Plan, metric: NetworkMetric) -> Aggregate | None:
    """A metric's own, with what the network and a labelled set's rules add."""
    if not (aggregate := metric.aggregate()):
        return None
    log_odds = holds_log_odds(metric, plan.protocol.network(metric.network))
    rules = {"labelled": True, "pooling": plan.rules.pooling} if plan.rules else {}
    return aggregate.model_copy(update={"log_odds": log_odds, **rules})
