"""Cropping each face, and giving the crops to the networks."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from ...core.workers import stop_if_asked
from ...media.degradations import Degradation
from ..batch import Batch
from ..extractors import Cropper, Extractor


def extract(extractors: Mapping[str, Extractor], batch: Batch) -> Batch:
    _extract(extractors, batch)
    others = [
        (s, replace(s, face=face, values={})) for s in batch.samples for face in s.other_faces
    ]
    if others:
        _extract(extractors, Batch([other for _, other in others], batch.device))
    for sample, other in others:
        for name, value in other.values.items():
            sample.values[name] = extractors[name].either(sample.values[name], value)
    return batch


def _extract(extractors: Mapping[str, Extractor], batch: Batch) -> None:
    by_degradation: dict[Degradation | None, dict[str, Extractor]] = defaultdict(dict)
    for name, extractor in extractors.items():
        by_degradation[extractor.degradation][name] = extractor
    for degradation, group in by_degradation.items():
        seen = batch
        if degradation:
            degraded = [
                replace(sample, pixels=degradation(sample.pixels))  # which shares its `values`
                for sample in batch.samples
                if sample.pixels is not None and group.keys() & sample.task.extractors
            ]
            seen = Batch(degraded, batch.device)
        cropper = Cropper(seen)
        for name, extractor in group.items():
            stop_if_asked()
            samples = [
                sample
                for _, alike in seen.frame_batches
                for sample in alike
                if name in sample.task.extractors and extractor.takes(sample)
            ]
            for sample, value in zip(
                samples, extractor(samples, cropper) if samples else [], strict=True
            ):
                sample.values[name] = value
