"""Whether a swapped face changes from frame to frame as its target's does."""

import numpy as np

from ..core.arrays import Array
from .clip import ClipFeatures, ClipMetric

_STILL_MOUTH = 0.015  # in mouth widths; the opening of a still mouth deviates by up to 0.012


class _OfFlow(ClipMetric):
    higher_is_better = False

    network: str = "flow"

    def figure(self, clip: ClipFeatures) -> Array | float:
        return clip.swap[:, 0]


class Flicker(_OfFlow):
    title = "Flicker"
    output = "flicker"


class FlowError(_OfFlow):
    title = "tOF"
    output = "flow_error"
    unit = "px"
    decimals = 3


class WarpingError(_OfFlow):
    title = "Warping error ×1000"
    output = "warping_error"
    is_ranked = False
    decimals = 3

    def figure(self, clip: ClipFeatures) -> Array | float:
        return np.asarray(clip.swap[:, 0] * 1000 / 255**2)


class WarpingRatio(_OfFlow):
    title = "Warping ratio"
    output = "warping_error"
    is_ranked = False

    def figure(self, clip: ClipFeatures) -> Array | float:
        return clip.swap.mean() / usual if (usual := clip.target.mean()) > 1e-6 else np.nan

    def why_exempt(self) -> str:
        return "no target changes from frame to frame"


class MouthSync(ClipMetric):
    title = "Mouth sync"
    output = "mouth"
    higher_is_better = True
    decimals = 3

    network: str = "facemesh"

    def figure(self, clip: ClipFeatures) -> Array | float:
        swap, target = (rows[:, 0] - rows.mean() for rows in (clip.swap, clip.target))
        if target.std() < _STILL_MOUTH:
            return np.nan
        # A mouth that does not move has no correlation. It must get 0, and not be left out.
        spreads = target.std() * max(swap.std(), _STILL_MOUTH)
        return float(np.clip(np.mean(swap * target) / spreads, -1, 1))

    def why_exempt(self) -> str:
        return "no target's mouth moves"
