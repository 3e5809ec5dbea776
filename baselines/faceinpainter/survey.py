"""What is taken from the training images before any step: code statistics and dictionaries."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from safetensors.torch import load, save
from sklearn.cluster import MiniBatchKMeans
from torch import Tensor

from hifibench.cache.store import Cache
from hifibench.core.arrays import Array
from hifibench.core.errors import InputError
from hifibench.core.precision import full_precision
from hifibench.core.progress import progress
from hifibench.weights.tensors import Tensors

from ..common.data import Lookup, TrainingFaces
from ..common.layers import rescale
from .dictionaries import FeatureTransfer, part_patches, standardise
from .geometry import PARTS, part_boxes
from .jr import JrNet
from .sfi import Centred, SfiNet
from .swapper import Swapper

VERSION = 1
_CHUNK = 16


class Survey:
    """Of `count` images at even intervals. `made_by` is all that decides what is read from them."""

    def __init__(
        self,
        faces: TrainingFaces,
        masks: Lookup,
        count: int,
        cache: Cache,
        device: str,
        made_by: Any,
    ) -> None:
        count = min(count, len(faces))
        spread = np.arange(count) * len(faces) // count
        self._indices = np.random.default_rng(0).permutation(spread)  # k-means reads them once
        self._faces, self._masks, self._cache, self._device = faces, masks, cache, device
        self._made_by = VERSION, made_by, count, device.partition(":")[0]

    @torch.no_grad()
    def fill(self, swapper: Swapper, stages: Iterable[SfiNet | JrNet]) -> None:
        """Set the buffers of those of the swapper's stages that are to be trained."""
        layout = swapper.settings
        decided_by = layout.masks.labels, layout.masks.dilation, layout.texture_tap
        codes = self._kept("codes", decided_by, lambda: self._codes(swapper))
        for stage in stages:
            for name, centre in stage.codes.items():
                assert isinstance(centre, Centred)
                centre.fit(codes[name])
        if swapper.jr and swapper.jr.transfers:
            if layout.jr.atoms > len(self._indices):
                raise InputError(
                    f"generator.jr.atoms is {layout.jr.atoms}, but only {len(self._indices)} "
                    "images are there to cluster"
                )
            for level, transfer in enumerate(swapper.jr.transfers):
                wanted = layout.jr.taps[level], layout.jr.atoms
                build = partial(self._atoms, swapper, level)
                assert isinstance(transfer, FeatureTransfer)
                transfer.fill(self._kept("dictionaries", wanted, build))

    def _kept(self, name: str, decided_by: Any, compute: Callable[[], Tensors]) -> Tensors:
        table = self._cache.table("training", self._made_by, name, decided_by)
        if (stored := table.get(name)) is None:
            with full_precision():
                table.put(name, stored := save(compute()))
        return load(stored)

    def _chunks(self, indices: Array) -> Iterator[tuple[Tensor, Tensor]]:
        for chunk in np.array_split(indices, -(-len(indices) // _CHUNK)):
            yield self._faces.images(chunk).to(self._device), self._masks(chunk).to(self._device)

    def _codes(self, swapper: Swapper) -> Tensors:
        encoders, rows = swapper.encoders, []
        for images, masks in self._chunks(self._indices):
            target = encoders.target(rescale(images, 0.5), masks)
            scene = encoders.texture(target.image)
            rows.append((target.expression, target.pose, target.texture, scene))
        names = "expression", "pose", "texture", "scene"
        return {n: torch.cat(column).cpu() for n, *column in zip(names, *rows, strict=True)}

    def _atoms(self, swapper: Swapper, level: int) -> Tensors:
        """Mini-batch k-means, since 10,000 faces' patches would fill 60 GB."""
        encoders, settings = swapper.encoders, swapper.settings.jr
        features = encoders.features([settings.taps[level]]).to(self._device)
        clusterings = [MiniBatchKMeans(settings.atoms, n_init=1, random_state=0) for _ in PARTS]
        batches = np.array_split(self._indices, max(1, len(self._indices) // (2 * settings.atoms)))
        with progress("Dictionaries", len(self._indices), unit="face") as bar:
            for batch in batches:
                rows = []
                for images, _ in self._chunks(batch):
                    boxes = part_boxes(encoders.cameras(encoders.geometry(images)[1]))
                    patches = part_patches(features(images)[0], boxes)
                    rows.append([standardise(patch)[0].cpu() for patch in patches])
                for clustering, *column in zip(clusterings, *rows, strict=True):
                    clustering.partial_fit(torch.cat(column).flatten(1).numpy())
                bar.update(len(batch))
        centres = (
            torch.tensor(clustering.cluster_centers_).view(-1, *patch.shape[1:])
            for clustering, patch in zip(clusterings, patches, strict=True)
        )
        return {part: standardise(atoms)[0] for part, atoms in zip(PARTS, centres, strict=True)}
