"""A detector that `hifibench train` made."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field, PositiveInt

from hifibench.core.settings import Settings, UserPaths, validate
from hifibench.faces.boxes import Square, UprightCrop
from hifibench.networks.network import VERDICT, Crop, TorchNetwork
from hifibench.weights.catalogue import pick
from hifibench.weights.checkpoints import read_checkpoint, read_header

if TYPE_CHECKING:
    from torch import nn

KIND = "trained-detector"


class Design(Settings):
    """What a checkpoint must say for its network to be built again."""

    backbone: str
    size: int = Field(224, ge=32, le=1024)
    scale: float = Field(1.3, ge=0.5, le=4)  # the crop's side over the face's
    blocks: PositiveInt | None = None  # keep only the first of a vision transformer's

    def crop(self) -> UprightCrop:
        return UprightCrop(Square(self.scale), (self.size, self.size))


class TrainedDetector(TorchNetwork):
    outputs = VERDICT

    files: UserPaths

    def trained_on(self) -> frozenset[str]:
        return frozenset(read_header(pick(self.files), "detector").trained_on)

    def trained_from(self) -> frozenset[str]:
        return frozenset(read_header(pick(self.files), "detector").trained_from)

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from hifibench.weights.tensors import load_strictly

        from .backbones import classifier
        from .classifiers import Verdict

        path = pick(files)
        header, tensors = read_checkpoint(path, "detector")
        design = validate(Design, header.settings, path)
        network = classifier(design.backbone, design.size, pretrained=False, blocks=design.blocks)
        return design.crop(), Verdict(load_strictly(network, tensors, path)).eval()
