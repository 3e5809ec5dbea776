"""Face masks of aligned crops."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .framing import Framing
from .frozen import Frozen
from .settings import Masks

_PARSER_SIDE = 512
# An ellipse from above the brows to the chin, in units of the five landmarks' spread.
_CENTRE, _RADII = (0.0, -0.05), (1.55, 1.9)


class Masker(nn.Module):
    """From N×3×S×S crops in 0…1 to N×1×S×S masks of 0 and 1."""

    template: Tensor

    def __init__(self, masks: Masks, framing: Framing, parser: Frozen | None = None) -> None:
        super().__init__()
        self.masks = masks
        self.parser = parser or (Frozen(masks.parser, None) if masks.parser else None)
        template = torch.tensor(framing.crop().template) / framing.size
        self.register_buffer("template", template[None], persistent=False)

    @torch.no_grad()
    def forward(self, images: Tensor, points: Tensor | None = None) -> Tensor:
        """`points` are N×5×2 landmarks in pixels, by default the template's."""
        side = images.shape[-1]
        if self.parser is not None:
            logits = self.parser(functional.interpolate(images, _PARSER_SIDE, mode="bilinear"))
            wanted = torch.tensor(self.masks.labels, device=images.device)
            face = torch.isin(logits.argmax(1, keepdim=True), wanted).float()
            mask = functional.adaptive_avg_pool2d(face, side).round()
        else:
            template = self.template.expand(len(images), -1, -1) * side
            mask = _ellipses(template if points is None else points, side)
        radius = round(self.masks.dilation * side)
        return functional.max_pool2d(mask, 2 * radius + 1, 1, radius)


def _ellipses(points: Tensor, side: int) -> Tensor:
    mean = points.mean(1, keepdim=True)
    spread = (points - mean).square().sum(2, keepdim=True).mean(1, keepdim=True).sqrt()
    pixels = torch.arange(side, device=points.device)[:, None]
    offsets = ((pixels - mean) / spread - points.new_tensor(_CENTRE)) / points.new_tensor(_RADII)
    x, y = offsets.square().unbind(2)
    return (x[:, None, None, :] + y[:, None, :, None] <= 1).float()
