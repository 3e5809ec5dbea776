"""Choosing the face that matters in each frame. Frames come in their order."""

from dataclasses import dataclass

from ...faces.face import Face, counterpart, largest
from ...media.failures import NoFace
from ..batch import Batch, Sample
from .find import Find


@dataclass
class Track:
    find: Find
    searched: int = 0

    def __call__(self, batch: Batch) -> Batch:
        for sample in batch.samples:
            if sample.pixels is not None:
                self.searched += self.find.searches(sample)
                sample.face = self._choose(sample)
                sample.error = None if sample.face else NoFace("no face found")
        return batch

    def _choose(self, sample: Sample) -> Face | None:
        plan, reals = self.find.plan, self.find.reals
        if track := sample.task.track:
            return track.face(sample.position)
        if sample.task.clip.method is None:
            given = plan.table.landmarks.get(plan.frames[sample.row])
            sample.given = bool(given and not sample.found)
            return largest(sample.found) or given
        assert sample.target_face is not None
        if not self.find.searches(sample):
            return sample.target_face
        target = plan.target_rows[sample.row]
        face = counterpart(sample.found, sample.target_face, reals.records["faces"][target] < 2)
        listed = plan.frames[target] in plan.table.landmarks
        return face or (sample.target_face if listed else None)
