"""Finding the faces in the frames that have no track yet."""

import hashlib
from dataclasses import dataclass

import numpy as np

from ...faces.face import size_of
from ...faces.finder import FindAll
from ...faces.track import FaceTrack
from ...media.degradations import h264
from ..batch import Batch, Sample
from ..plan import Plan


@dataclass(frozen=True)
class Find:
    plan: Plan
    reals: FaceTrack
    finder: FindAll | None  # None if no clip needs it

    def __call__(self, batch: Batch) -> Batch:
        for sample in batch.samples:
            self._prepare(sample)
        for frames, samples in batch.frame_batches:
            if rows := [n for n, sample in enumerate(samples) if self.searches(sample)]:
                assert self.finder is not None
                for row, faces in zip(rows, self.finder(frames, rows), strict=True):
                    samples[row].found = faces
        return batch

    def searches(self, sample: Sample) -> bool:
        if sample.task.known or sample.pixels is None:
            return False
        if sample.task.clip.method is None:
            return not (self.plan.rules and self.plan.rules.aligned)
        if self.plan.protocol.methods[sample.task.clip.method].copies:
            return False
        target = self.reals.records[self.plan.target_rows[sample.row]]
        is_target = (sample.digest == target["digest"]).all()
        return self.plan.protocol.swap_faces == "find" and not (target["given"] or is_target)

    def _prepare(self, sample: Sample) -> None:
        if sample.pixels is None:
            return
        if quantiser := self.plan.protocol.equalise:
            sample.pixels, sample.codec = h264(sample.pixels, quantiser), "h264"
        digest = hashlib.sha256(np.ascontiguousarray(sample.pixels).data)
        digest.update(repr(sample.pixels.shape).encode())
        sample.digest = np.frombuffer(digest.digest(), "u8", 2)
        if sample.task.clip.method:
            target = self.plan.target_rows[sample.row]
            sample.target_digest = self.reals.records["digest"][target]
            sample.number = self.plan.numbers[sample.row]
            face = self.reals.face(target)
            sample.target_face = face and face.rescaled(
                self.reals.size(target), size_of(sample.pixels)
            )
