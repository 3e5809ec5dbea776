"""What a method must do, and the usual case of one that generates its swaps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

import numpy as np
from pydantic import AfterValidator

from ..cache.store import Cache
from ..core.arrays import Pixels
from ..core.errors import InputError
from ..core.hashing import key_of, seed_of
from ..core.once import Once
from ..core.plugins import Plugin
from ..core.settings import Names
from ..datasets.dataset import Dataset, Pair, PairTable
from ..faces.face import Shot
from ..media.frames import Frame

UNCOMPRESSED = "none"  # the codec of pixels that were never stored

Codec = Annotated[str, AfterValidator(lambda name: name.lower().replace(".", ""))]
Swap: TypeAlias = Callable[[Shot, Shot, int], Pixels]  # source, target and seed to a whole frame


@dataclass(frozen=True)
class Order:
    """One swap that is wanted. The real frames are decoded only if they are asked for."""

    pair: Pair
    source: Callable[[], Shot]
    target: Callable[[], Shot]
    read: Callable[[Frame], tuple[Pixels, str]]
    device: str


@dataclass(frozen=True)
class Supply:
    """A method's swaps for one pair table."""

    # For each pair_id, all that decides its swap besides the real frames. None if that is unknown.
    contents: dict[str, str] | None
    produce: Callable[[Order], tuple[Pixels, str]]  # pixels and codec; may raise FrameError
    frames: Sequence[Frame] = ()  # all that `produce` will read
    may_be_crops: bool = False  # the swaps are to be checked for being whole frames
    codec: str | None = None  # what the swaps have been through, if their files may not tell
    notes: Sequence[str] = ()  # what every report should say about them


class Method(Plugin):
    family = "methods"

    copies: ClassVar[Literal["source", "target"] | None] = None  # set by the controls

    trained_with: Names = ()  # networks whose scores are marked for this method
    own_sources: bool = False  # it chose other source frames than the protocol's
    codec: Codec | None = None  # what its pixels have been through, where the files do not tell

    def check(self) -> None:
        """Raise InputError for what is wrong whatever the pairs are."""

    def supply(self, table: PairTable, cache: Cache) -> Supply:
        """Check the method against the pairs, raising InputError, without heavy work."""
        raise TypeError(f"{type(self).__name__} must define supply()")

    def is_present(self, dataset: Dataset) -> bool:
        """False for an optional row that this copy of the dataset lacks."""
        return True

    def is_control(self) -> bool:
        """A control shows a metric's scale, and is never ranked."""
        return self.copies is not None

    def helpers(self) -> tuple[str, ...]:
        """The kinds of the networks that it was trained with."""
        return self.trained_with

    def trained_on(self) -> frozenset[str]:
        """The identities that it is known to have been trained on."""
        return frozenset()

    def cost(self) -> dict[str, float]:
        """Any of `parameters`, `macs` and `fps` that are known without running it."""
        return {}


class Generator(Method):
    """A method that makes each swap from the pair's two real frames."""

    def load(self, device: str) -> Swap:
        """A thread-safe function whose output depends on its arguments alone."""
        raise TypeError(f"{type(self).__name__} must define load()")

    def fingerprint(self, cache: Cache) -> Any:
        """All that decides its output. Files go in by content, through `cache.digest`."""
        return {
            k: v
            for k, v in self.describe().items()
            if k not in Method.model_fields.keys() - {"kind"}
        }

    def supply(self, table: PairTable, cache: Cache) -> Supply:
        require_sources(table)

        @Once
        def load(device: str) -> Swap:
            swap = self.load(device)
            cache.check_unchanged()
            return swap

        def produce(order: Order) -> tuple[Pixels, str]:
            pixels = load(order.device)(order.source(), order.target(), seed_of(order.pair.pair_id))
            return checked_pixels(pixels, self.kind), UNCOMPRESSED

        content = key_of(self.fingerprint(cache))
        return Supply({pair.pair_id: content for pair in table.pairs}, produce)


def require_sources(table: PairTable) -> None:
    if not table.has_sources:
        raise InputError("needs sources, but the pair table has no `source` column")


def checked_pixels(pixels: object, maker: str) -> Pixels:
    """Accept only uint8 RGB, since the range of other types would be a guess."""
    if (
        isinstance(pixels, np.ndarray)
        and pixels.dtype == np.uint8
        and pixels.shape[2:] == (3,)
        and pixels.size
    ):
        return np.array(pixels, order="C")
    got = (
        f"{pixels.dtype} {pixels.shape}"
        if isinstance(pixels, np.ndarray)
        else type(pixels).__name__
    )
    raise InputError(f"{maker} must return a uint8 RGB array of height × width × 3, not {got}")
