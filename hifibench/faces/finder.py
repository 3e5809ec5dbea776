"""What a face finder must do."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ..core.arrays import Pixels
from ..core.devices import one_torch_thread, turn_on
from ..weights.catalogue import Weighted
from ..weights.fetch import obtain
from .batch import FrameBatch
from .face import Face, FaceImage, largest

type Find = Callable[[Pixels], list[Face]]
type FindAll = Callable[[FrameBatch, Sequence[int]], list[list[Face]]]  # in the given rows


class Finder(Weighted):
    family = "finders"

    def load(self, files: Sequence[Path], device: str) -> Find:
        """A thread-safe function whose answer depends on one frame's pixels alone."""
        raise TypeError(f"{type(self).__name__} must define load()")

    def load_batched(self, files: Sequence[Path], device: str) -> FindAll:
        find = self.load(files, device)
        return lambda frames, rows: [find(frames.frames[row].copy()) for row in rows]

    def on_device(self, device: str) -> FindAll:
        """Fetched, loaded, and sharing the device with other threads."""
        find = self.load_batched(obtain(self), device)

        def in_turn(frames: FrameBatch, rows: Sequence[int]) -> list[list[Face]]:
            with turn_on(device), one_torch_thread():  # a landmark's last digit can move a crop
                return find(frames, rows)

        return in_turn

    def check(self, files: Sequence[Path]) -> None:
        self.load(files, "cpu")


def with_largest_face(pixels: Pixels, find: FindAll, device: str) -> FaceImage | None:
    face = largest(find(FrameBatch([pixels], device), [0])[0])
    return FaceImage(pixels, face) if face else None
