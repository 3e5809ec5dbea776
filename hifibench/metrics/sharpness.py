"""How sharp the swapped face is."""

from ..core.arrays import Array
from .metric import Features, PairMetric

# The flattest skin's SMD2 as a share of the whole face's. Sharpening and restoring raise both;
# noise adds the same to each. docs/reference/metrics.md has the measurements.
_PHOTOGRAPHIC = 0.17
_ONE_FACE = 0.1  # how far one person's skin can lie above that
_MARGIN = 1.25  # over the real frames, which may be grainy themselves


class Smd2(PairMetric):
    title = "SMD2"
    output = "sharpness"
    higher_is_better = True
    decimals = 3
    evidence = "grain"

    network: str = "smd2"

    def values(self, swap: Array, source: Array, target: Array) -> Array:
        return swap[:, 0]

    def defect(self, evidence: Features) -> str | None:
        # Means, as in the figure itself: a few very noisy swaps count for what they add to it.
        swap, source, target = (
            rows[evidence.scored].mean(axis=0)
            for rows in (evidence.swap, evidence.source, evidence.target)
        )
        own, *reals = (floor / max(whole, 1e-6) for floor, whole in (swap, source, target))
        groups = len(set(evidence.groups[evidence.scored].tolist()))
        natural = _PHOTOGRAPHIC + _ONE_FACE / groups**0.5
        if own <= max(natural, _MARGIN * max(reals)) or swap[0] <= _MARGIN * target[0]:
            return None
        return (
            f"Added noise raises SMD2: the flattest skin scores {swap[0]:.1f}, "
            f"against {target[0]:.1f} in the targets."
        )
