"""Gathering each clip's track and values, and putting them in the cache once it is whole."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from ...cache.table import CacheTable
from ...faces.face import size_of
from ...faces.track import RECORD, STATUSES, FaceTrack, track_key
from ..batch import Batch, Sample
from ..extractors import Extractor
from ..jobs import ClipTask
from ..values import pack


class Store:
    def __init__(self, tracks: CacheTable, extractors: Mapping[str, Extractor]) -> None:
        self.computed: Counter[str] = Counter()
        self._tracks, self._extractors = tracks, extractors
        self._unfinished: dict[
            ClipTask, list[tuple[tuple[object, ...], str, dict[str, bytes]]]
        ] = {}

    def __call__(self, batch: Batch) -> Iterator[tuple[ClipTask, bytes]]:
        """The clips that this batch ends, with their tracks."""
        for sample in batch.samples:
            rows = self._unfinished.setdefault(task := sample.task, [])
            rows.append((_record(sample), str(sample.error or ""), sample.values))
            if len(rows) == len(task.clip.rows):
                records, causes, values = zip(*self._unfinished.pop(task), strict=True)
                track = FaceTrack(np.array(list(records), RECORD), np.array(causes, object))
                content = task.known or track.to_bytes()
                for name in task.extractors:
                    extractor, own = self._extractors[name], [v.get(name, b"") for v in values]
                    extractor.table.put(track_key(content), pack(own))
                    if extractor.counted_as:
                        self.computed[extractor.counted_as] += sum(map(bool, own))
                if not task.known:
                    self._tracks.put(task.clip.key, content)
                yield task, content


def _record(sample: Sample) -> tuple[object, ...]:
    face = sample.face
    return (
        0 if sample.digest is None else sample.digest,
        face.box if face else 0,
        face.points if face else 0,
        0 if sample.pixels is None else size_of(sample.pixels),
        sample.target_face.box if sample.target_face else 0,
        0 if sample.target_digest is None else sample.target_digest,
        sample.number,
        face.confidence if face and face.confidence is not None else np.nan,
        len(sample.found),
        sample.given,
        STATUSES.index(sample.error.status if sample.error else "ok"),
        "" if sample.pixels is None else sample.codec,
    )
