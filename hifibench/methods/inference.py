"""Swapping with a checkpoint's module: crop, network and paste-back, a batch at a time on a GPU."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..core.arrays import Pixels
from ..core.devices import is_batched, turn_on
from ..faces.align import AlignedCrop, paste_back, rim_mask
from ..faces.batch import FaceBatch, FrameBatch
from ..faces.device_crops import cut_batch, paste_batch
from ..faces.face import FaceImage, Size, size_of
from ..faces.resampling import BatchCrop
from ..faces.warps import resized
from ..media.failures import FrameError, Unreadable
from ..networks.exported import exported_call, trial_images
from ..networks.runtime import halving
from .method import SwapInput

_MOST = 32  # images at once; CUDA's resampling kernels end at 2³¹ values

type Swaps = list[Pixels | FrameError]


class TwoPartGenerator(nn.Module):
    """A generator that takes from its source only a code, which serves every target."""

    def encode(self, sources: Tensor) -> Tensor:
        raise TypeError(f"{type(self).__name__} must define encode()")

    def swap(self, codes: Tensor, targets: Tensor) -> Tensor:
        raise TypeError(f"{type(self).__name__} must define swap()")

    def forward(self, sources: Tensor, targets: Tensor) -> Tensor:
        return self.swap(self.encode(sources), targets)


class _SecondPart(nn.Module):
    def __init__(self, generator: TwoPartGenerator) -> None:
        super().__init__()
        self.generator = generator

    def forward(self, codes: Tensor, targets: Tensor) -> Tensor:
        return self.generator.swap(codes, targets)


class Inference:
    """From what swaps are made of to their whole frames. Several threads may call it."""

    def __init__(
        self, module: nn.Module, crop: AlignedCrop, name: str, device: str, bf16: bool, export: bool
    ) -> None:
        module.eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._crop, self._name, self._device, self._bf16 = crop, name, device, bf16
        self._encode: Callable[[Tensor], Tensor] | None = None
        self._codes: dict[int, Tensor] = {}  # by the source's row
        if isinstance(module, TwoPartGenerator):
            self._encode, module = module.encode, _SecondPart(module)
        self._network: Callable[[Tensor, Tensor], Tensor] = module
        if export:
            sources, targets = trial_images(*crop.size[::-1], 6)[:1].chunk(2, dim=1)
            with torch.no_grad():
                codes = self._encode(sources) if self._encode else sources
            self._network = exported_call(module, (codes, targets), name)
        self._in_parts = halving(self._swaps, _MOST if is_batched(device) else 1)

    def __call__(self, batch: Sequence[SwapInput]) -> Swaps:
        made: dict[int, Pixels | FrameError] = {}
        for rows in _by_size([_target(inputs) for inputs in batch]):
            parts = self._in_parts([batch[row] for row in rows])
            made.update(zip(rows, (swap for part in parts for swap in part), strict=True))
        return [made[row] for row in range(len(batch))]

    def _swaps(self, batch: Sequence[SwapInput]) -> Swaps:
        """Their targets have one size."""
        targets = [_target(inputs) for inputs in batch]
        frames = self._frames(targets)
        with turn_on(self._device), torch.inference_mode():
            swapped = self._run(self._network, self._coded(batch), self._cut(frames, targets))
            size = swapped.shape[3], swapped.shape[2]
            if abs(size[0] * self._crop.size[1] / (size[1] * self._crop.size[0]) - 1) > 0.01:
                cause = "{}×{} is not the shape of a {}×{} crop".format(*size, *self._crop.size)
                return [Unreadable(cause)] * len(batch)
            pasted = self._pasted(swapped.nan_to_num(0, 0, 0), size, frames, targets)
            finite = swapped.isfinite().flatten(1).all(dim=1).tolist()
        return [
            frame if ok else Unreadable(f"{self._name} gave pixels that are not finite")
            for frame, ok in zip(pasted, finite, strict=True)
        ]

    def _coded(self, batch: Sequence[SwapInput]) -> Tensor:
        """The sources' codes, which for a module of one part are their crops."""
        is_kept = self._encode and all(inputs.source_row is not None for inputs in batch)
        keys = [(inputs.source_row or 0) if is_kept else n for n, inputs in enumerate(batch)]
        codes = self._codes if is_kept else {}
        new = {k: i.source for k, i in zip(keys, batch, strict=True) if i.source and k not in codes}
        new_keys, sources = list(new), list(new.values())
        for rows in _by_size(sources):
            alike = [sources[row] for row in rows]
            crops = self._cut(self._frames(alike), alike)
            made = self._run(self._encode, crops) if self._encode else crops
            codes.update(zip((new_keys[row] for row in rows), made, strict=True))
        return torch.stack([codes[key] for key in keys])

    def _run(self, network: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        with torch.autocast(inputs[0].device.type, torch.bfloat16, self._bf16):
            return network(*inputs).float()

    def _frames(self, images: Sequence[FaceImage]) -> FrameBatch:
        return FrameBatch([image.pixels for image in images], self._device)

    def _cut(self, frames: FrameBatch, images: Sequence[FaceImage]) -> Tensor:
        crop = self._crop
        if is_batched(self._device) and type(crop).__call__ is BatchCrop.__call__:
            steps = crop.steps(FaceBatch.of([image.face for image in images], frames.size))
            crops = cut_batch(frames.tensor, np.arange(len(images)), steps)
        else:
            crops = torch.tensor(np.stack([crop(image.pixels, image.face) for image in images]))
        return crops.to(self._device).contiguous().permute(0, 3, 1, 2) / 255

    def _pasted(
        self, swapped: Tensor, size: Size, frames: FrameBatch, targets: Sequence[FaceImage]
    ) -> list[Pixels]:
        crop = self._crop
        matrices = np.array([resized(crop.matrix(t.face), crop.size, size) for t in targets])
        crops = (swapped[:, :3].clamp(0, 1) * 255).round().byte().permute(0, 2, 3, 1).contiguous()
        masks = swapped[:, 3:]
        if not masks.shape[1]:
            masks = swapped.new_tensor(rim_mask(size)).expand(len(crops), 1, -1, -1)
        if is_batched(self._device):
            return paste_batch(crops, masks, frames, matrices)
        each = crops.numpy(), frames.frames, matrices, masks[:, 0].numpy()
        return list(map(paste_back, *each, strict=True))


def _target(inputs: SwapInput) -> FaceImage:
    assert inputs.target is not None
    return inputs.target


def _by_size(images: Sequence[FaceImage]) -> list[list[int]]:
    rows = defaultdict(list)
    for row, image in enumerate(images):
        rows[size_of(image.pixels)].append(row)
    return list(rows.values())
