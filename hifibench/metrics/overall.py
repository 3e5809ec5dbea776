"""FaceInpainter's Overall: a weighted sum of other columns."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from .aggregate import Estimate
from .bootstrap import interval
from .metric import DerivedMetric


class Overall(DerivedMetric):
    title = "Overall"
    higher_is_better = True

    terms: dict[str, float] = Field(min_length=1)  # each column's name and weight

    def inputs(self) -> tuple[str, ...]:
        return tuple(self.terms)

    def combine(self, estimates: Mapping[str, Estimate], groups: int) -> Estimate:
        if absent := [name for name in self.terms if estimates[name].value is None]:
            return Estimate(None, reason=f"{absent[0]} is undefined")
        value = sum(weight * (estimates[name].value or 0) for name, weight in self.terms.items())
        replicates = [estimates[name].replicates for name in self.terms if estimates[name].interval]
        if len(replicates) < len(self.terms):
            return Estimate(value)
        combined = np.array(list(self.terms.values())) @ np.array(replicates)
        return Estimate(value, interval(combined, groups), combined)
