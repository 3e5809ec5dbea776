"""How well a linear probe on frozen features tells a method's swaps from their targets."""

import numpy as np
from pydantic import Field

from ..core.arrays import Array
from .aggregate import Aggregate, codes
from .metric import Features, NetworkMetric, Score, aggregated, undefined


class ProbeAuc(NetworkMetric):
    title = "Probe AUC"
    output = "features"
    higher_is_better = False
    reads_gallery = False
    unit = "%"

    folds: int = Field(5, ge=2)

    def aggregate(self) -> Aggregate:
        return Aggregate(statistic="auc")

    def score(self, features: Features) -> Score:
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        rows = np.flatnonzero(features.scored)
        groups = codes(features.groups[rows])
        if (present := len(np.unique(groups))) < self.folds:
            return undefined(f"needs scored swaps in at least {self.folds} groups", len(rows))
        # Neighbouring groups often share a person, so each fold is one stretch of them.
        folds = groups * self.folds // present
        swap, target = features.swap.astype(np.float64), features.target.astype(np.float64)
        values, references = np.full((2, len(swap)), np.nan)
        for fold in range(self.folds):
            train, test = rows[folds != fold], rows[folds == fold]
            train = _without_crossed_roles(features, train, test)
            probe = make_pipeline(
                StandardScaler(), LogisticRegression(alpha=10, tol=1e-6, max_iter=2000)
            )
            probe.fit(np.concatenate([swap[train], target[train]]), np.repeat([1, 0], len(train)))
            values[test] = probe.decision_function(swap[test])
            references[test] = probe.decision_function(target[test])
        return aggregated(self.aggregate(), features, values, references)


def _without_crossed_roles(features: Features, train: Array, test: Array) -> Array:
    """Drop training pairs that show a test person in the other role, unless most of them do.

    The probe would learn that person's looks as the wrong class, and score below chance.
    """
    sources, targets = features.real_identities[[features.source_rows, features.target_rows]]
    crossed = np.isin(sources[train], targets[test]) | np.isin(targets[train], sources[test])
    return train if crossed.mean() > 0.5 else train[~crossed]
