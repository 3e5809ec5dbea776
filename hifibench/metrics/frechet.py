"""The Fréchet distance between Gaussians fitted to the swaps and to their targets."""

import numpy as np

from ..core.arrays import Array
from .aggregate import Estimate
from .metric import Features, NetworkMetric, Score, undefined

_BLOCK_ROWS = 8192
_ROUNDING = 1e-6  # of the total variance


class Frechet(NetworkMetric):
    title = "Fréchet"
    output = "features"
    higher_is_better = False
    reads_gallery = False

    def label(self, network_kind: str | None) -> str:
        return {"inception": "FID", "i3d": "FVD"}.get(network_kind or "", self.title)

    def score(self, features: Features) -> Score:
        count = int(features.scored.sum())
        if count < 2:
            return undefined("a covariance needs at least two scored swaps", count)
        targets = features.real[features.target_rows[features.scored]]
        return Score(Estimate(frechet_distance(features.swap[features.scored], targets)), count)


def frechet_distance(first: Array, second: Array) -> float:
    """Exact also where the covariances are singular, as they are with fewer rows than columns.

    With Σ = FᵀF, the trace of √(Σ₁Σ₂) is the sum of the singular values of F₁F₂ᵀ.
    """
    (first_mean, first_factor), (second_mean, second_factor) = _gaussian(first), _gaussian(second)
    variance = np.square(first_factor).sum() + np.square(second_factor).sum()
    product = first_factor @ second_factor.T
    squares = np.linalg.eigvalsh(product @ product.T)
    # The root would magnify eigenvalues that are only rounding.
    shared = np.sqrt(squares[squares > squares.max(initial=0) * 1e-16]).sum()
    distance = np.square(first_mean - second_mean).sum() + variance - 2 * shared
    return float(distance) if distance > _ROUNDING * variance else 0.0


def _gaussian(rows: Array) -> tuple[Array, Array]:
    """The mean, and a factor F of the covariance with no more rows than columns."""
    from scipy.linalg.lapack import dpstrf

    mean, scale = rows.mean(axis=0, dtype=np.float64), np.sqrt(len(rows) - 1)
    if len(rows) <= rows.shape[1]:
        return mean, (rows - mean) / scale
    blocks = (block - mean for block in np.split(rows, range(_BLOCK_ROWS, len(rows), _BLOCK_ROWS)))
    upper, pivots, rank, _ = dpstrf(sum(block.T @ block for block in blocks))
    return mean, np.triu(upper)[:rank, np.argsort(pivots)] / scale
