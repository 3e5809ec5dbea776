"""What is taken from each frame and cached, and the crops that several extractors share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..cache.table import CacheTable
from ..core.arrays import Array
from ..core.devices import is_batched, turn_on
from ..faces.batch import FaceBatch
from ..faces.resampling import BatchCrop
from ..media.degradations import Degradation
from ..metrics.metric import NetworkMetric
from ..networks.network import Crop
from .batch import Batch, Sample


class Extractor:
    table: CacheTable
    degradation: Degradation | None = None  # applied to the frames before it sees them
    span = 0  # how many consecutive frames of a swap it compares with their targets
    on_caller_thread = False
    counted_as: str | None = None  # its name in the run's record of what was computed

    def load(self, device: str) -> None:
        """Called once, before any worker starts, and only if there is work for it."""

    def takes(self, sample: Sample) -> bool:
        return sample.face is not None

    def either(self, first: bytes, second: bytes) -> bytes:
        """Which of two faces' values a frame gets, where all of its faces count."""
        return first

    def __call__(self, samples: Sequence[Sample], cropper: Cropper) -> list[bytes]:
        raise TypeError(f"{type(self).__name__} must define __call__()")


def feature_name(metric: NetworkMetric) -> str:
    """The name of the extractor that a metric reads."""
    return repr((metric.network, str(metric.degradation or "")))


class Cropper:
    """Cuts the faces of one batch, each crop once."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._cut: dict[tuple[Crop, tuple[Sample, ...]], Any] = {}

    def __call__(self, crop: Crop, samples: Sequence[Sample], as_tensor: bool = False) -> Array:
        """Stacked, and the caller's own. `as_tensor` lets them stay on the device."""
        if (key := (crop, tuple(samples))) not in self._cut:
            # Whatever else a crop is, it is called with pixels and a face, as the manual says.
            is_data = type(crop).__call__ is BatchCrop.__call__
            if isinstance(crop, BatchCrop) and is_data and is_batched(self._batch.device):
                self._cut[key] = self._on_device(crop, set(samples))
            else:
                self._cut[key] = np.stack([_singly(crop, sample, is_data) for sample in samples])
        crops = self._cut[key]
        if isinstance(crops, np.ndarray):
            return crops.copy()
        return crops if as_tensor else np.array(crops.cpu().numpy(), order="C")

    def _on_device(self, crop: BatchCrop, wanted: set[Sample]) -> Any:
        import torch

        from ..faces.device_crops import cut_batch

        parts = []
        for frames, samples in self._batch.frame_batches:
            if faces := {n: s.face for n, s in enumerate(samples) if s in wanted and s.face}:
                steps = crop.steps(FaceBatch.of(list(faces.values()), frames.size))
                with turn_on(frames.device):
                    parts.append(cut_batch(frames.tensor, np.array(list(faces)), steps))
        return torch.cat(parts)


def _singly(crop: Crop, sample: Sample, only_reads: bool) -> Array:
    assert sample.pixels is not None and sample.face is not None
    if only_reads:
        return crop(sample.pixels, sample.face)
    return np.array(crop(sample.pixels.copy(), sample.face.copy()))
