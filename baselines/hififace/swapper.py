"""HifiFace whole, as a checkpoint holds it: the generator and the helpers that it needs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from hifibench.methods.inference import TwoPartGenerator
from hifibench.weights.checkpoints import Header, prefixed, under
from hifibench.weights.tensors import load_strictly

from ..common.frozen import Frozen
from .identity import ShapeAwareIdentity
from .network import GeneratorNet
from .settings import Layout


class Swapper(TwoPartGenerator):
    """From source and target crops to I_out and M_r, which are blended at the frame's own scale."""

    def __init__(self, identity: ShapeAwareIdentity, generator: GeneratorNet) -> None:
        super().__init__()
        self.identity, self.generator = identity, generator

    def encode(self, sources: Tensor) -> Tensor:
        return self.identity.encode(sources)

    def swap(self, codes: Tensor, targets: Tensor) -> Tensor:
        result = self.generator(targets, self.identity.onto(codes, targets))
        bare = self.generator.layout.fusion == "bare"
        return torch.cat([result.raw] if bare else [result.raw, result.mask], dim=1)

    @classmethod
    def unpacked(cls, layout: Layout, tensors: Mapping[str, Tensor], path: Path) -> Self:
        def helper(name: str) -> Frozen:
            framing = None if layout.xuehy else layout.framing
            return Frozen.unpacked(getattr(layout, name), framing, under(name, tensors), path)

        regressor = helper("regressor") if layout.coefficients else None
        identity = ShapeAwareIdentity(layout, helper("recogniser"), regressor)
        width = identity.width()
        with torch.device("meta"):
            generator = GeneratorNet(layout, width)
        return cls(identity, load_strictly(generator, under("generator", tensors), path))


def packed(
    layout: Layout, trained_on: tuple[str, ...], **parts: Mapping[str, Tensor]
) -> tuple[Header, dict[str, Tensor]]:
    """A checkpoint's content, from the `generator`, `recogniser` and `regressor`."""
    paths = {"recogniser": {"files"}, "regressor": {"files"}}
    header = Header(
        role="generator",
        kind="hififace",
        settings=layout.model_dump(mode="json", exclude=paths),
        recognisers=(layout.recogniser.kind,),
        regressors=(layout.regressor.kind,) if layout.coefficients else (),
        trained_on=trained_on,
    )
    return header, {k: t for name, part in parts.items() for k, t in prefixed(name, part).items()}
