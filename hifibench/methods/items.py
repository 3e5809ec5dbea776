"""A row of a labelled set. Its fakes are among the set's own frames."""

from ..core.arrays import Array
from ..core.hashing import key_of
from .method import Method, SwapSet


class Items(Method):
    kind: str = "items"
    copies = "target"

    def is_control(self) -> bool:
        return False

    @staticmethod
    def among(pairs: Array) -> SwapSet:
        return SwapSet({"pairs": key_of(pairs.tobytes().hex())})
