"""Giving each frame the ones before it, for what is measured over time. Frames come in order."""

from dataclasses import dataclass, field

from ...faces.track import FaceTrack
from ..batch import Batch, Moment
from ..jobs import ClipTask
from ..plan import Plan


@dataclass
class Remember:
    plan: Plan
    reals: FaceTrack
    _recent: dict[ClipTask, list[Moment]] = field(default_factory=dict)

    def __call__(self, batch: Batch) -> Batch:
        for sample in batch.samples:
            task, before = sample.task, self._recent.pop(sample.task, [])
            if sample.pixels is None or sample.target is None:
                continue
            row = self.plan.target_rows[sample.row]
            now = Moment(
                sample.pixels, sample.target, row, self.reals.records["box"][row], sample.number
            )
            follows = before and 0 <= before[-1].number == now.number - 1
            sample.moments = [*before, now][-task.span :] if follows else [now]
            if task.span > 1 and sample.position < len(task.clip.rows) - 1:
                self._recent[task] = list(sample.moments)
        return batch
