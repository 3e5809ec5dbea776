"""What a method must do, and the usual case of one that generates its swaps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import AfterValidator

from ..cache.store import Cache
from ..core.arrays import Pixels
from ..core.errors import InputError
from ..core.hashing import key_of, seed_of
from ..core.plugins import Plugin
from ..core.settings import Names
from ..core.workers import stop_if_asked
from ..datasets.dataset import Dataset, PairTable
from ..faces.face import FaceImage
from ..media.failures import FrameError
from ..media.frames import Frame

UNCOMPRESSED = "none"  # the codec of pixels that were never stored

Codec = Annotated[str, AfterValidator(lambda name: name.lower().replace(".", ""))]
type Swap = Callable[
    [FaceImage, FaceImage, int], Pixels
]  # source, target and seed to a whole frame


@dataclass(frozen=True)
class SwapInput:
    """What one swap is made from. Other methods get the same pixels, which are read-only."""

    pair_id: str
    source: FaceImage | None
    target: FaceImage | None
    stored: Pixels | None
    source_row: int | None = None  # the same for every pair of the run that has this source


type MakeSwaps = Callable[[Sequence[SwapInput]], Sequence[Pixels | FrameError]]


@dataclass(frozen=True)
class SwapSet:
    """A method's swaps for one pair table: stored files, or a way to make them, or both."""

    keys: Mapping[str, str]  # by pair_id, all that decides a swap besides the real frames
    stored: Mapping[str, Frame] | None = None  # by pair_id
    load: Callable[[str], MakeSwaps] | None = None  # from a device to a thread-safe function
    needs: tuple[Literal["source", "target"], ...] = ()  # the real frames that this is given
    decoys: Mapping[str, Frame] | None = None  # by pair_id, a source in place of the pair's own
    code: str = ""  # a key for further code that makes them, besides the method's own
    on_caller_thread: bool = False
    may_be_crops: bool = False  # the swaps are to be checked for being whole frames
    is_checked: bool = True  # and for belonging to their targets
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

    def supply(self, table: PairTable, cache: Cache) -> SwapSet:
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

    def trained_from(self) -> frozenset[str]:
        """The `provenance` of its training data. Without it, identities go by name alone."""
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

    def load_batched(self, device: str) -> MakeSwaps:
        swap = self.load(device)

        def make(inputs: SwapInput) -> Pixels:
            assert inputs.source and inputs.target
            pixels = swap(inputs.source.copy(), inputs.target.copy(), seed_of(inputs.pair_id))
            return checked_pixels(pixels, self.kind).copy()  # it may use its array again

        return one_by_one(make)

    def supply(self, table: PairTable, cache: Cache) -> SwapSet:
        require_sources(table)
        keys = same_key(table, key_of(self.fingerprint(cache)))
        return SwapSet(keys, load=self.load_batched, needs=("source", "target"))


def one_by_one(make: Callable[[SwapInput], Pixels]) -> MakeSwaps:
    """`make` may raise FrameError, which fails that pair alone."""

    def attempt(inputs: SwapInput) -> Pixels | FrameError:
        stop_if_asked()
        try:
            return make(inputs)
        except FrameError as error:
            return error.with_traceback(None)

    return lambda batch: [attempt(inputs) for inputs in batch]


def same_key(table: PairTable, key: str) -> dict[str, str]:
    return {pair.pair_id: key for pair in table.pairs}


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
        return np.ascontiguousarray(pixels)
    got = (
        f"{pixels.dtype} {pixels.shape}"
        if isinstance(pixels, np.ndarray)
        else type(pixels).__name__
    )
    raise InputError(f"{maker} must return a uint8 RGB array of height × width × 3, not {got}")
