"""ImageNet networks whose features serve perceptual losses."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from hifibench.weights.catalogue import Download, Resource, Weights, pick
from hifibench.weights.fetch import obtain

if TYPE_CHECKING:
    from torch import nn

    from hifibench.weights.tensors import Tensors


class Backbone(Resource):
    ends: ClassVar[tuple[int, ...]]  # the layers that `distance` compares

    def layers(self, file: Path, tensors: Tensors | None = None) -> nn.Sequential:
        """From a file, or from the `tensors` that a checkpoint carries in its place."""
        raise TypeError(f"{type(self).__name__} must define layers()")

    def check(self, files: Sequence[Path]) -> None:
        self.layers(pick(files))

    def features(self, taps: Sequence[int]) -> nn.Module:
        """A frozen module from RGB in 0…1 to the list of these layers' outputs."""
        from .perceptual import LayerOutputs

        return LayerOutputs(self.layers(pick(obtain(self))), taps)

    def distance(self) -> nn.Module:
        """A frozen module from two batches in 0…1 to N perceptual distances."""
        from .perceptual import FeatureDistance

        return FeatureDistance(self.features(self.ends))


def _torchvision(file: str, megabytes: float) -> Weights:
    digest = file.removesuffix(".pth").rpartition("-")[2]
    return Weights(
        maker="Simonyan and Zisserman, trained again by torchvision",
        address="https://pytorch.org/vision/stable/models/vgg.html",
        licence="BSD-3-Clause; trained on ImageNet",
        megabytes=megabytes,
        downloads=(Download(file, f"https://download.pytorch.org/models/{file}", digest),),
    )


class _Vgg(Backbone):
    """Layers are numbered as in torchvision's `features`."""

    def layers(self, file: Path, tensors: Tensors | None = None) -> nn.Sequential:
        from .perceptual import load_vgg

        return load_vgg(self.kind, file, tensors)


class Vgg16(_Vgg):
    weights = _torchvision("vgg16-397923af.pth", 553)
    ends = (3, 8, 15, 22, 29)

    def distance(self) -> nn.Module:
        from .perceptual import Lpips

        return Lpips(self.layers(pick(obtain(self))))


class Vgg19(_Vgg):
    weights = _torchvision("vgg19-dcbb9e9d.pth", 575)
    ends = (3, 8, 17, 26, 35)


class ResNet18(Backbone):
    """Layer 0 is the stem, at half size. Layers 1 to 4 are the stages, from a quarter down."""

    weights = Weights(
        maker="Ross Wightman",
        address="https://huggingface.co/timm/resnet18.a1_in1k",
        licence="Apache-2.0",
        megabytes=47,
        downloads=(
            Download(
                "model.safetensors",
                "hf://timm/resnet18.a1_in1k/model.safetensors",
                "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
            ),
        ),
    )
    ends = (0, 1, 2)  # the later stages see a small crop as a few cells

    def layers(self, file: Path, tensors: Tensors | None = None) -> nn.Sequential:
        from .perceptual import load_resnet18

        return load_resnet18(file, tensors)
