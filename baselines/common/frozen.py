"""The engine's own networks as frozen, differentiable helpers."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hifibench.core.errors import InputError, Problems
from hifibench.networks.network import Crop, Network, TorchNetwork
from hifibench.weights.catalogue import Weighted
from hifibench.weights.fetch import check_obtainable, obtain

from .framing import Framing

_LEVELS = 256  # crops take bytes, so a map of coordinates has this many steps


class Frozen(nn.Module):
    """From a generator's crops, at any resolution, to a network's float32 rows.

    With a `framing`, the network's own crop is first cut from them. With none, it gets them as is.
    """

    grid: Tensor | None

    def __init__(
        self, network: Network, framing: Framing | None, files: Sequence[Path] | None = None
    ) -> None:
        super().__init__()
        assert isinstance(network, TorchNetwork)
        self.network, stored = network, obtain(network) if files is None else ()
        crop, module = network.build(stored if files is None else files)
        self._packed = {file.name: torch.from_numpy(np.fromfile(file, np.uint8)) for file in stored}
        self.module = module.eval().requires_grad_(False)
        self.register_buffer("grid", _grid(crop, framing) if framing else None, persistent=False)
        self._side = 0.0  # of an input that would be sampled pixel for pixel
        if self.grid is not None:
            self._side = 2 / float((self.grid[0, 0, 1] - self.grid[0, 0, 0]).norm())

    def train(self, mode: bool = True) -> Self:
        return super().train(False)

    def recrop(self, images: Tensor) -> Tensor:
        if self.grid is None:
            return images
        if (shrink := int(images.shape[-1] / self._side)) > 1:  # or most pixels get no gradient
            images = functional.adaptive_avg_pool2d(images, images.shape[-1] // shrink)
        grid = self.grid.expand(len(images), -1, -1, -1)
        crops = functional.grid_sample(images.float(), grid, "bilinear", "border", False)
        return crops.contiguous(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        rows: Tensor = self.module(self.recrop(images))
        return rows.float()

    def part(self, rows: Tensor, *outputs: str) -> Tensor:
        """The values that the network's declaration names, such as `shape`."""
        return torch.cat([rows[:, self.network.outputs[name]] for name in outputs], dim=1)

    def packed(self) -> dict[str, Tensor]:
        """The store's files as bytes by name, for a checkpoint to carry. They are those that
        the network was built from, whatever has become of them in days of training."""
        return self._packed

    @classmethod
    def unpacked(
        cls, network: Network, framing: Framing | None, tensors: Mapping[str, Tensor], path: Path
    ) -> Self:
        """From the files that the checkpoint at `path` carries."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            files = [Path(folder, Path(name).name) for name in sorted(tensors)]
            for file, name in zip(files, sorted(tensors), strict=True):
                file.write_bytes(tensors[name].flatten().view(torch.uint8).numpy().data)
            try:
                return cls(network, framing, files)
            except InputError as error:
                cause = str(error).replace(f"{folder}/", "")
                raise InputError(f"{path}: its copy of {network.kind}: {cause}") from None


def require_weights(*parts: Weighted | None) -> None:
    """Name in one message all that has to be got by hand."""
    problems = Problems()
    for part in filter(None, parts):
        with problems.collect():
            check_obtainable(part)
    problems.raise_any()


def _grid(crop: Crop, framing: Framing) -> Tensor:
    """Where a network's crop samples the generator's, found by cropping a map of coordinates."""
    side = max(framing.size, _LEVELS)
    y, x = (np.indices((side, side)) + 0.5) * _LEVELS // side
    face = framing.face().rescaled((framing.size, framing.size), (side, side))
    seen = crop(np.dstack([x, y, np.full_like(x, 255)]).astype(np.uint8), face)
    places = np.dstack([*np.indices(seen.shape[:2]), np.ones(seen.shape[:2])])
    inside = (seen[..., 2] == 255) & ((seen[..., :2] > 2) & (seen[..., :2] < _LEVELS - 3)).all(2)
    affine = np.linalg.lstsq(places[inside], seen[inside][:, :2].astype(float))[0]
    return torch.from_numpy((2 * places @ affine + 1) / _LEVELS - 1).float()[None]
