"""How sharp the swapped face is."""

from ..core.arrays import Array
from .metric import PairMetric


class Smd2(PairMetric):
    title = "SMD2"
    output = "sharpness"
    higher_is_better = True
    decimals = 3

    network: str = "smd2"

    def values(self, swap: Array, source: Array, target: Array) -> Array:
        return swap[:, 0]
