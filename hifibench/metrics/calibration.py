"""Whether scores hold as probabilities, for many weightings of the groups at once."""

from collections.abc import Callable

import numpy as np

from ..core.arrays import Array
from .roc import Classes

STATISTICS = ("log_loss", "brier", "ece")
_BINS = 15
_LEAST = np.finfo(float).eps  # a probability of 0 would cost an infinite loss


def calibration(
    statistic: str, classes: Classes, total: int, log_odds: bool
) -> Callable[[Array], Array]:
    scores, groups = np.concatenate(classes[:2]), np.concatenate(classes[2:])
    is_fake, sizes = np.arange(len(scores)) < len(classes.fake), np.bincount(groups, None, total)
    fake = np.exp(-np.logaddexp(0, -scores)) if log_odds else scores
    bins = np.zeros(len(scores), int)
    if statistic == "ece":
        terms, bins = fake - is_fake, np.digitize(fake, np.linspace(0, 1, _BINS + 1)[1:-1], True)
    elif statistic == "brier":
        terms = np.square(fake - is_fake)
    elif log_odds:
        terms = np.logaddexp(0, np.where(is_fake, -scores, scores))
    else:
        terms = -np.log(np.where(is_fake, fake, 1 - fake).clip(_LEAST))
    sums = np.bincount(bins * total + groups, terms, (bins.max() + 1) * total).reshape(-1, total)
    return lambda weights: np.abs(sums @ weights).sum(axis=0) / (sizes @ weights)
