"""Whether a swap's identity is as steady as its target's."""

import numpy as np

from ..core.arrays import Array, unit
from .clip import ClipFeatures, ClipMetric

_MOST_FRAMES = 1000  # of a clip, evenly spaced, whose every pair TG-ID takes


class _OfIdentity(ClipMetric):
    output = "identity"
    decimals = 3


class IdDrift(_OfIdentity):
    title = "ID drift"
    higher_is_better = False

    def figure(self, clip: ClipFeatures) -> Array | float:
        swap, target = (
            np.linalg.norm(np.diff(unit(rows), axis=0, prepend=0), axis=1)
            for rows in (clip.swap, clip.target)
        )
        return np.where(clip.follows, np.abs(swap - target), np.nan)


class TlId(_OfIdentity):
    title = "TL-ID"
    higher_is_better = True
    is_ranked = False

    def figure(self, clip: ClipFeatures) -> Array | float:
        swap, target = (
            np.vecdot(rows, np.roll(rows, 1, axis=0))
            for rows in map(unit, (clip.swap, clip.target))
        )
        return _ratios(swap, np.where(clip.follows, target, np.nan))


class TgId(_OfIdentity):
    title = "TG-ID"
    higher_is_better = True
    is_ranked = False

    def figure(self, clip: ClipFeatures) -> Array | float:
        step = -(-len(clip.swap) // _MOST_FRAMES)
        swap, target = (
            (rows @ rows.T)[np.triu_indices(len(rows), 1)]
            for rows in (unit(clip.swap[::step]), unit(clip.target[::step]))
        )
        ratios = _ratios(swap, target)
        return np.nan if np.isnan(ratios).all() else float(np.nanmean(ratios))


class IdVariance(_OfIdentity):
    title = "ID variance"
    higher_is_better = False
    needs_sources = True
    is_ranked = False
    decimals = 4

    def figure(self, clip: ClipFeatures) -> Array | float:
        cosines = np.vecdot(unit(clip.swap), unit(clip.source))
        return float(cosines.var()) if len(cosines) > 1 else np.nan


def _ratios(swap: Array, target: Array) -> Array:
    """Two frames of the target that the recogniser takes for strangers would make one explode."""
    return np.asarray(swap / np.where(target > 0.1, target, np.nan))
