"""Feature maps of ImageNet networks, and distances between images by them."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torchvision import models

from hifibench.core.errors import InputError
from hifibench.networks.architectures.layers import imagenet_normalisation
from hifibench.weights.checkpoints import under
from hifibench.weights.tensors import Tensors, load_strictly, read_tensors


def load_vgg(name: str, path: Path, tensors: Tensors | None = None) -> nn.Sequential:
    tensors = read_tensors(path) if tensors is None else tensors
    with torch.device("meta"):
        layers: nn.Sequential = models.get_model(name).features
    for layer in layers:
        if isinstance(layer, nn.ReLU):
            layer.inplace = False  # or it would overwrite a convolution's output that is kept
    return load_strictly(layers, under("features", tensors), path)


def load_resnet18(path: Path, tensors: Tensors | None = None) -> nn.Sequential:
    tensors = read_tensors(path) if tensors is None else tensors
    with torch.device("meta"):
        net = models.resnet18()
    net.fc = nn.Identity()
    load_strictly(net, tensors, path, unused=["fc."])
    stem, first = (
        nn.Sequential(net.conv1, net.bn1, net.relu),
        nn.Sequential(net.maxpool, net.layer1),
    )
    return nn.Sequential(stem, first, net.layer2, net.layer3, net.layer4).eval()


class LayerOutputs(nn.Module):
    def __init__(self, layers: nn.Sequential, taps: Sequence[int]) -> None:
        super().__init__()
        if not taps or not all(0 <= tap < len(layers) for tap in taps):
            raise InputError(f"the backbone has layers 0 to {len(layers) - 1}, not {list(taps)}")
        self.taps, self.normalise = taps, imagenet_normalisation()
        self.layers = nn.ModuleList(list(layers)[: max(taps) + 1])
        self.eval()

    def forward(self, images: Tensor) -> list[Tensor]:
        x, maps = self.normalise(images), {}
        for index, layer in enumerate(self.layers):
            x = layer(x)
            if index in self.taps:
                maps[index] = x
        return [maps[tap] for tap in self.taps]


class FeatureDistance(nn.Module):
    """LPIPS without its learned weights: the mean over layers of 1 − cosine at each position."""

    def __init__(self, features: nn.Module) -> None:
        super().__init__()
        self.features = features

    def forward(self, images: Tensor, others: Tensor) -> Tensor:
        maps = zip(self.features(images), self.features(others), strict=True)
        cosines = [torch.cosine_similarity(a.float(), b.float()).mean((1, 2)) for a, b in maps]
        return 1 - torch.stack(cosines).mean(0)


class Lpips(nn.Module):
    """LPIPS (Zhang et al. 2018) from the `lpips` package, on the store's VGG-16."""

    def __init__(self, layers: nn.Sequential) -> None:
        super().__init__()
        import lpips

        from hifibench.networks.architectures.lpips import read_heads

        with warnings.catch_warnings(action="ignore"):  # it calls torchvision in an old way
            self.lpips = lpips.LPIPS(pretrained=False, net="vgg", pnet_rand=True, verbose=False)
        for layer, weight in zip(self.lpips.lins, read_heads("vgg"), strict=True):
            layer.load_state_dict({"model.1.weight": weight})
        trunk, trained = self.lpips.net, layers.state_dict()
        trunk.load_state_dict({key: trained[key.partition(".")[2]] for key in trunk.state_dict()})
        self.eval().requires_grad_(False)

    def forward(self, images: Tensor, others: Tensor) -> Tensor:
        distances: Tensor = self.lpips(images, others, normalize=True)
        return distances.flatten().float()
