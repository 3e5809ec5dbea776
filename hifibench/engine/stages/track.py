"""Choosing the face that matters in each frame. Frames come in their order."""

from dataclasses import dataclass, field

import numpy as np

from ...datasets.dataset import Rules
from ...faces.face import Face, counterpart, largest, size_of
from ...faces.track import FaceTrack
from ...media.failures import NoFace
from ..batch import Batch, Sample
from ..following import Follower
from ..jobs import ClipTask
from .find import Find


@dataclass
class Track:
    find: Find
    searched: int = 0
    _followers: dict[ClipTask, Follower] = field(default_factory=dict)
    _known: dict[ClipTask, FaceTrack] = field(default_factory=dict)

    def __call__(self, batch: Batch) -> Batch:
        for sample in batch.samples:
            if sample.pixels is not None:
                self.searched += self.find.searches(sample)
                try:
                    sample.face = self._choose(sample)
                except NoFace as error:
                    sample.error = error.with_traceback(None)
            if sample.position == len(sample.task.clip.rows) - 1:
                self._followers.pop(sample.task, None)
                self._known.pop(sample.task, None)
        return batch

    def _choose(self, sample: Sample) -> Face | None:
        if known := (task := sample.task).known:
            if task not in self._known:
                self._known[task] = FaceTrack.from_bytes(known, len(task.clip.rows))
            return self._known[task].face(sample.position)
        if rules := self.find.plan.rules:
            return _labelled(sample, rules)
        return self._swapped(sample) if sample.task.clip.method else self._real(sample)

    def _real(self, sample: Sample) -> Face:
        assert sample.pixels is not None
        plan, follower = self.find.plan, self._followers.setdefault(sample.task, Follower())
        if given := plan.table.landmarks.get(plan.frames[sample.row]):
            face = max(sample.found, key=given.overlap, default=given)
            face = face if face.overlap(given) > 0.3 and face.is_upright else given
            sample.given = face is given
        elif follower.has_begun and sample.found:
            if not (followed := follower.among(sample.pixels, sample.found)):
                raise NoFace("the person of the clip's other frames is not found")
            face = _upright(followed)
        else:
            face = _upright(largest(sample.found))
        if len(sample.task.clip.rows) > 1:
            follower.keep(sample.pixels, face, alone=len(sample.found) < 2)
        return face

    def _swapped(self, sample: Sample) -> Face:
        assert sample.target_face is not None
        if not self.find.searches(sample):
            return sample.target_face
        plan, reals = self.find.plan, self.find.reals
        target = plan.target_rows[sample.row]
        face = counterpart(sample.found, sample.target_face, reals.records["faces"][target] < 2)
        if plan.frames[target] in plan.table.landmarks and not (face and face.is_upright):
            return sample.target_face
        return _upright(face)


def _labelled(sample: Sample, rules: Rules) -> Face:
    """Nobody is followed, since it is not known whose face is the fake."""
    assert sample.pixels is not None
    if rules.aligned:
        return Face.around(np.multiply(rules.aligned, size_of(sample.pixels)))
    face = _upright(largest([own for own in sample.found if own.is_upright] or sample.found))
    if rules.face == "all":
        sample.other_faces = [
            own
            for own in sample.found
            if own is not face and own.is_upright and not own.doubtful and 2 * own.area >= face.area
        ]
    return face


def _upright(face: Face | None) -> Face:
    """A finder's landmarks cannot be trusted on a face that lies on its side."""
    if face is None:
        raise NoFace("no face found")
    if not face.is_upright:
        raise NoFace("the face is sideways or upside down")
    return face
