"""From a job to its frames' pixels, or to what its swaps will be made from."""

from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass

from ...cache.store import Cache
from ...core.arrays import Pixels
from ...faces.face import FaceImage
from ...faces.track import FaceTrack
from ...media.decoders import Decoders
from ...media.failures import FrameError, Missing, NoFace
from ...media.frames import Frame
from ...media.videos import Decoded
from ...methods.method import UNCOMPRESSED, SwapInput
from ..batch import Sample, in_lists
from ..jobs import Job
from ..plan import Plan

_PART_BYTES = 16 << 20


@dataclass(frozen=True)
class Decode:
    plan: Plan
    reals: FaceTrack  # for swaps; empty while the real frames themselves are on their way
    cache: Cache
    decoders: Decoders

    def __call__(self, job: Job) -> Generator[list[Sample]]:
        yield from in_lists(self._samples(job), 64, _PART_BYTES)

    def _samples(self, job: Job) -> Iterator[Sample]:
        """Each frame is read once, and kept only until its last use."""
        places = [(task, position) for task in job for position in range(len(task.clip.rows))]
        if job[0].clip.method:  # all methods in step with their target
            places.sort(key=lambda place: self._time(place[0].clip.rows[place[1]]))
        files = [self.plan.files_of(t.clip.method, t.clip.rows[n], t.span > 0) for t, n in places]
        uses = Counter(frame for needed in files for frame in needed)
        reading, held = self.decoders.read(list(uses)), dict[Frame, Decoded]()
        for (task, position), needed in zip(places, files, strict=True):
            read = []
            for frame in needed:
                if frame not in held:
                    held[frame] = next(reading)
                    self.cache.check_unchanged(frame.file.path)
                    if not isinstance(decoded := held[frame], FrameError):
                        decoded[0].flags.writeable = False  # several methods may be given it
                uses[frame] -= 1
                read.append(held[frame] if uses[frame] else held.pop(frame))
            sample = Sample(task, position)
            try:
                self._fill(sample, read)
            except FrameError as error:
                sample.error = error
            yield sample

    def _time(self, row: int) -> tuple[int, int]:
        target = self.plan.target_rows[row]
        return self.plan.clip_of_frame[target], self.plan.frames[target].index or 0

    def _fill(self, sample: Sample, read: list[Decoded]) -> None:
        """`read` is in the order of `Plan.files_of`."""
        method, row, left = sample.task.clip.method, sample.row, iter(read)
        if method is None:
            sample.pixels, sample.codec = _checked(next(left))
            return
        swaps, name = self.plan.swaps[method], self.plan.table.pairs[row].pair_id
        rows = {"target": self.plan.target_rows[row], "source": self.plan.inputs_of(method)[row]}
        roles = self.plan.roles_of(method, sample.task.span > 0)
        images = {role: self._image(rows[role], next(left)) for role in roles}
        sample.target = images["target"].pixels if sample.task.span else None
        stored, sample.codec = None, UNCOMPRESSED
        if swaps.stored is not None:
            stored, sample.codec = _checked(next(left, Missing(f"no file for {name}")))
        if swaps.load:
            given = {role: images[role] for role in swaps.needs}
            source, target = given.get("source"), given.get("target")
            sample.inputs = SwapInput(name, source, target, stored, int(rows["source"]))
        else:
            sample.pixels = stored

    def _image(self, row: int, decoded: Decoded) -> FaceImage:
        if (face := self.reals.face(row)) is None:
            raise NoFace("its wrong source has no face")  # other pairs like it are excluded
        return FaceImage(_checked(decoded)[0], face)


def _checked(decoded: Decoded) -> tuple[Pixels, str]:
    if isinstance(decoded, FrameError):
        raise type(decoded)(*decoded.args)
    return decoded
