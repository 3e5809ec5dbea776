"""What passes from stage to stage."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..core.arrays import Array, Pixels
from ..faces.batch import FrameBatch
from ..faces.face import Face
from ..media.failures import FrameError
from ..methods.method import SwapInput
from .jobs import ClipTask

BATCH_BYTES = 256 << 20


@dataclass(slots=True, eq=False)
class Sample:
    """One frame of a clip. Each stage fills in its part."""

    task: ClipTask
    position: int  # in the clip
    # decode, and then generate
    pixels: Pixels | None = None
    codec: str = ""
    error: FrameError | None = None
    inputs: SwapInput | None = None  # of a swap that has yet to be made
    target: Pixels | None = None  # of a swap that is compared with it
    digest: Array | None = None
    # find, and then track
    target_digest: Array | None = None
    number: int = -1  # of a swap's frame, in a clip
    target_face: Face | None = None  # where a swap's face is expected, in its own pixels
    found: Sequence[Face] = ()
    face: Face | None = None
    other_faces: Sequence[Face] = ()  # that count too, in a labelled set
    given: bool = False
    moments: Sequence[Moment] = ()  # this frame, and the consecutive ones before it
    # extract
    values: dict[str, bytes] = field(default_factory=dict)

    @property
    def row(self) -> int:
        """Among the real frames or, for a swap, among the pairs."""
        return self.task.clip.rows[self.position]

    @property
    def nbytes(self) -> int:
        pixels = self.inputs.target.pixels if self.inputs and self.inputs.target else self.pixels
        return sum(own.nbytes for own in (pixels, self.target) if own is not None)


@dataclass(frozen=True, slots=True)
class Moment:
    """A swap's frame beside its target's."""

    swap: Pixels
    target: Pixels
    target_row: int  # among the real frames
    box: Array  # of the target's face
    number: int


@dataclass(eq=False)
class Batch:
    samples: list[Sample]
    device: str

    @cached_property
    def frame_batches(self) -> list[tuple[FrameBatch, list[Sample]]]:
        """The frames of each size, and their samples."""
        by_size = defaultdict(list)
        for sample in self.samples:
            if sample.pixels is not None:
                by_size[sample.pixels.shape].append((sample.pixels, sample))
        return [
            (FrameBatch(frames, self.device, [s.target_face for s in samples]), list(samples))
            for frames, samples in (zip(*group, strict=True) for group in by_size.values())
        ]


def in_lists(samples: Iterable[Sample], count: int, nbytes: int) -> Iterator[list[Sample]]:
    """Each list ends once it has so many samples, or so many bytes."""
    taken, total = list[Sample](), 0
    for sample in samples:
        taken.append(sample)
        total += sample.nbytes
        if len(taken) >= count or total >= nbytes:
            yield taken
            taken, total = [], 0
    if taken:
        yield taken
