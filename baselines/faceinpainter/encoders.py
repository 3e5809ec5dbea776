"""The frozen networks, and what they read from a face."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from hifibench.networks.architectures.tddfa import TddfaRegressor
from hifibench.networks.network import Network
from hifibench.weights.catalogue import pick
from hifibench.weights.checkpoints import prefixed, under
from hifibench.weights.fetch import obtain
from hifibench.weights.tensors import Tensors, read_tensors

from ..common.backbones import Backbone
from ..common.framing import Framing
from ..common.frozen import Frozen
from ..common.masks import Masker
from ..common.perceptual import LayerOutputs
from .settings import Layout

_HEADS = "classifier.", "fc."  # most of a backbone's file, and never run


@dataclass(frozen=True)
class Target:
    """X_t at SFI-Net's size, and its codes."""

    image: Tensor
    foreground: Tensor  # 1 − M_bg
    expression: Tensor
    pose: Tensor
    texture: Tensor  # of the foreground

    def first(self, count: int) -> Self:
        return type(self)(*(value[:count] for value in vars(self).values()))


class Encoders(nn.Module):
    """With `packed`, from the tensors of the checkpoint at `path`; else from the weights store."""

    def __init__(
        self, settings: Layout, packed: Mapping[str, Tensor] | None = None, path: Path = Path()
    ) -> None:
        super().__init__()
        framing, masks, backbone = settings.framing, settings.masks, settings.backbone
        self._frozen: dict[str, Frozen] = {}

        def frozen(name: str, network: Network, framing: Framing | None) -> Frozen:
            self._frozen[name] = (
                Frozen(network, framing)
                if packed is None
                else Frozen.unpacked(network, framing, under(name, packed), path)
            )
            return self._frozen[name]

        self.recogniser = frozen("recogniser", settings.recogniser, framing)
        self.regressor = frozen("regressor", settings.regressor, framing)
        parser = frozen("parser", masks.parser, None) if masks.parser else None
        self.masker = Masker(masks, framing, parser)

        file = pick(obtain(backbone)) if packed is None else path
        whole = read_tensors(file) if packed is None else under("backbone", packed)
        self._trunk = {key: t for key, t in whole.items() if not key.startswith(_HEADS)}
        assert isinstance(backbone, Backbone)
        # From taps to a module. Each shares the backbone's layers with the others.
        self.features = partial(LayerOutputs, backbone.layers(file, self._trunk))
        self.texture_map = self.features([settings.texture_tap])
        transfers = settings.refine and settings.jr.transfer
        self.detail = self.features(settings.jr.taps) if transfers else None

    def packed(self) -> Tensors:
        tensors = prefixed("backbone", self._trunk)
        for name, frozen in self._frozen.items():
            tensors |= prefixed(name, frozen.packed())
        return tensors

    def identity(self, images: Tensor) -> Tensor:
        return self.recogniser.part(self.recogniser(images), "identity")

    def geometry(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """z_exp and z_pos, as 3DDFA gives them: in deviations from their means."""
        rows = self.regressor(images)
        return self.regressor.part(rows, "expression"), self.regressor.part(rows, "camera")

    def texture(self, images: Tensor) -> Tensor:
        code: Tensor = self.texture_map(images)[0].float().mean((2, 3))
        return code

    @torch.no_grad()
    def target(self, images: Tensor, foreground: Tensor) -> Target:
        """`foreground` may be larger than the images."""
        foreground = functional.adaptive_avg_pool2d(foreground, images.shape[3]).round()
        texture = self.texture(images * foreground)
        return Target(images, foreground, *self.geometry(images), texture)

    def cameras(self, pose: Tensor) -> Tensor:
        """N×2×4 projections from 3DDFA's model to the generator's crop, which spans −1…1."""
        regressor, grid = self.regressor.module, self.regressor.grid
        assert isinstance(regressor, TddfaRegressor) and grid is not None
        values = regressor.denormalise(functional.pad(pose, (0, 50)))
        x, y = values[:, None, 0:4], values[:, None, 4:8]
        # 3DDFA's point (x, y) is the pixel (x − 1, 120 − y) of its own crop.
        corner = grid[0, 0, 0]
        across, down = (grid[0, 0, -1] - corner) / 119, (grid[0, -1, 0] - corner) / 119
        origin = functional.pad((corner - across + 120 * down)[:, None], (3, 0))
        cameras: Tensor = across[:, None] * x - down[:, None] * y + origin
        return cameras
