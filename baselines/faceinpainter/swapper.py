"""The frozen encoders and both stages as one module."""

import torch
from torch import Tensor
from torch.nn import functional

from hifibench.core.errors import InputError
from hifibench.methods.inference import TwoPartGenerator

from ..common.layers import blend, rescale
from .encoders import Encoders, Target
from .geometry import landmarks, part_boxes, warp_onto
from .jr import Draft, JrNet
from .settings import Layout
from .sfi import SfiNet


class Swapper(TwoPartGenerator):
    def __init__(self, settings: Layout, encoders: Encoders) -> None:
        super().__init__()
        self.settings, self.encoders = settings, encoders
        size = settings.framing.size
        blank = torch.zeros(1, 3, size, size)
        codes = encoders.target(rescale(blank, 0.5), blank[:, :1])
        widths = {name: code.shape[1] for name, code in vars(codes).items()}
        widths["identity"] = encoders.identity(blank).shape[1]
        detail = [features.shape for features in encoders.detail(blank)] if encoders.detail else []
        sides = [size // 16, size // 8, size // 4, size // 2]
        if detail and (found := [shape[3] for shape in detail]) != sides:
            raise InputError(f"jr.taps must give maps of sides {sides}, but these give {found}")
        self.sfi = SfiNet(settings.sfi, size // 2, widths)
        self.jr = JrNet(settings.jr, widths, detail) if settings.refine else None

    def residual(self, own_identity: Tensor, target: Target) -> Tensor:
        """Equation 12, once the reconstructed face has been moved onto the target's landmarks."""
        encoders = self.encoders
        rebuilt = self.sfi(own_identity, target)
        poses = encoders.geometry(rebuilt)[1], target.pose
        moved = warp_onto(rebuilt, *(landmarks(encoders.cameras(pose)) for pose in poses))
        return target.image - blend(target.foreground, moved, target.image)

    @torch.no_grad()
    def draft(self, identity: Tensor, own_identity: Tensor, target: Target) -> Draft:
        """Run stage one for stage two. `own_identity` is the target's."""
        encoders = self.encoders
        swap = self.sfi(identity, target)
        return Draft(
            swap,
            self.residual(own_identity, target) if self.settings.jr.residual else None,
            identity,
            encoders.texture(target.image),
            encoders.detail(rescale(swap, 2)) if encoders.detail else [],
            part_boxes(encoders.cameras(target.pose)),
        )

    def redrawn(self, target: Target) -> Tensor | None:
        """JR-Net's mask, at its own size: 1 on the foreground, and fading over the margin."""
        if (margin := self.settings.jr.margin) is None:
            return None
        mask = functional.interpolate(target.foreground, scale_factor=2)
        radius = round(margin * mask.shape[3] / 2)
        widened = functional.max_pool2d(mask, 2 * radius + 1, 1, radius)
        return functional.avg_pool2d(widened, 2 * radius + 1, 1, radius)

    def encode(self, sources: Tensor) -> Tensor:
        return self.encoders.identity(sources)

    def swap(self, codes: Tensor, targets: Tensor) -> Tensor:
        """A mask goes along, so that the rest of the frame is not even resampled."""
        encoders = self.encoders
        target = encoders.target(rescale(targets, 0.5), encoders.masker(targets))
        if self.jr is None:
            size = targets.shape[2:]
            swap = functional.interpolate(self.sfi(codes, target), size, mode="bicubic")
            return torch.cat([swap, functional.interpolate(target.foreground, size)], dim=1)
        refined: Tensor = self.jr(self.draft(codes, encoders.identity(targets), target))
        mask = self.redrawn(target)
        return refined if mask is None else torch.cat([refined, mask], dim=1)
