"""A comparison as an extractor."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from threading import Lock

import cv2
import numpy as np

from ..cache.code import code_key
from ..cache.store import Cache
from ..core.arrays import Array, Pixels
from ..core.devices import cores
from ..core.workers import stop_if_asked
from ..faces.face import size_of
from ..media.degradations import h264
from ..networks.comparison import Comparison, Refer, Reference
from ..weights.fetch import obtain
from .batch import Moment, Sample
from .embedding import NetworkLoader
from .extractors import Cropper, Extractor


class Comparer(Extractor):
    """A value is the swap's row, and then the one that its target would get."""

    def __init__(self, loader: NetworkLoader, equalise: int | None, cache: Cache) -> None:
        assert isinstance(loader.network, Comparison)
        self.network, self._equalise, self._cache = loader.network, equalise, cache
        self.span, self.counted_as = self.network.span, loader.name
        self.table = cache.table("features", loader.key, code_key("cv2"))
        self._refer: Refer | None = None
        self._references, self._lock = dict[int, Future[Reference]](), Lock()

    def load(self, device: str) -> None:
        self._refer = self._refer or self.network.load_reference(obtain(self.network), device)
        self._cache.check_unchanged()

    def forget(self) -> None:
        """Before another plan's frames, in which the same rows are other targets."""
        self._references.clear()

    def takes(self, sample: Sample) -> bool:
        ends = self.span == 1 or self.network.ends_at(np.array(sample.number))
        return len(sample.moments) >= self.span and bool(ends)

    def __call__(self, samples: Sequence[Sample], cropper: Cropper) -> list[bytes]:
        return [self._rows(s.moments[-self.span :]).astype(np.float32).tobytes() for s in samples]

    def _rows(self, moments: Sequence[Moment]) -> Array:
        stop_if_asked()
        reference = self._shared(moments[0].target_row, lambda: self._reference(moments))
        if all(moment.swap is moment.target for moment in moments):
            return np.concatenate([reference.row, reference.row])
        swaps = [at_size_of(moment.swap, moments[0].target) for moment in moments]
        return np.concatenate([reference.measure(swaps), reference.row])

    def _reference(self, moments: Sequence[Moment]) -> Reference:
        assert self._refer is not None
        targets = [at_size_of(moment.target, moments[0].target) for moment in moments]
        if self._equalise:  # as the swaps have been
            targets = [h264(pixels, self._equalise) for pixels in targets]
        return self._refer(targets, moments[0].box)

    def _shared(self, key: int, make: Callable[[], Reference]) -> Reference:
        """Methods come in step, so the first to want one makes it for those that follow."""
        own = Future[Reference]()
        with self._lock:
            shared = self._references.setdefault(key, own)
            if len(self._references) > 4 * cores():
                del self._references[next(iter(self._references))]
        if shared is own:
            try:
                own.set_result(make())
            except BaseException as error:
                own.set_exception(error)
        return shared.result()


def at_size_of(pixels: Pixels, target: Pixels) -> Pixels:
    if pixels.shape == target.shape:
        return pixels
    kernel = cv2.INTER_AREA if pixels.size > target.size else cv2.INTER_CUBIC
    return cv2.resize(pixels, size_of(target), interpolation=kernel)
