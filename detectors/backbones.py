"""A detector made of any timm or efficientnet-pytorch backbone, with one logit for fake."""

from pathlib import Path
from typing import Any

import timm
from efficientnet_pytorch import EfficientNet
from efficientnet_pytorch.model import VALID_MODELS
from efficientnet_pytorch.utils import url_map
from timm.models.vision_transformer import VisionTransformer
from torch import nn

from hifibench.core.errors import InputError, unknown
from hifibench.core.files import weights_root
from hifibench.networks.architectures.layers import Normalise, imagenet_normalisation
from hifibench.weights.download import download
from hifibench.weights.store import sha256
from hifibench.weights.tensors import load_strictly, read_tensors

_NORMS = nn.LayerNorm, nn.GroupNorm, nn.BatchNorm2d


def classifier(
    backbone: str, size: int, pretrained: bool, blocks: int | None = None
) -> nn.Sequential:
    """From RGB in 0…1 to N×1 logits."""
    scaling, network = _published(backbone, size, pretrained)
    if blocks:
        if not isinstance(network, VisionTransformer):
            raise InputError(f"blocks is for plain vision transformers; {backbone} is not one")
        if blocks > len(network.blocks):
            raise InputError(f"{backbone} has only {len(network.blocks)} blocks")
        network.blocks = network.blocks[:blocks]
    return nn.Sequential(scaling, network)


def freeze_all_but_norms_and_head(detector: nn.Sequential) -> None:
    """As GenD does (Yermakov et al. 2025), so that little of the pretraining can be forgotten."""
    network: Any = detector[-1].requires_grad_(False)
    norms = [part for part in network.modules() if isinstance(part, _NORMS)]
    if not norms:
        raise InputError("tune_only=norms: the backbone has no layer, group or batch norm")
    head = network._fc if isinstance(network, EfficientNet) else network.get_classifier()
    for part in (*norms, *(head if isinstance(head, tuple) else [head])):
        part.requires_grad_()


def _published(backbone: str, size: int, pretrained: bool) -> tuple[nn.Module, nn.Module]:
    """The input's normalisation, and the network."""
    if backbone in VALID_MODELS:
        return imagenet_normalisation(), _efficientnet(backbone, size, pretrained)
    # Only timm's own names: it would take others for addresses or folders.
    if backbone not in (names := {*timm.list_models(), *timm.list_pretrained()}):
        raise InputError(unknown("backbone", backbone, {*names, *VALID_MODELS}))
    config = timm.models.get_pretrained_cfg(backbone)
    shape: dict[str, Any] = {"img_size": size} if config and config.fixed_input_size else {}
    try:
        network = timm.create_model(backbone, pretrained, num_classes=1, **shape)
    except (OSError, RuntimeError) as error:
        raise InputError(f"{backbone}: {error}") from None
    scaling = Normalise(config.mean, config.std) if config else imagenet_normalisation()
    return scaling, network


def _efficientnet(name: str, size: int, pretrained: bool) -> nn.Module:
    network: nn.Module = EfficientNet.from_name(name, image_size=size)
    if pretrained:
        if name not in url_map:
            raise InputError(f"{name} has no pretrained weights; set pretrained=false")
        # The package's own loader would unpickle the download without restriction.
        file = download(url_map[name], weights_root() / "efficientnet" / name, "model.pth", True)
        if not sha256(file).startswith(Path(url_map[name]).stem.rpartition("-")[2]):
            raise InputError(f"{file} does not have the hash in its address; delete it")
        load_strictly(network, read_tensors(file), file).requires_grad_().train()
    model: Any = network
    model._fc = nn.Linear(model._fc.in_features, 1)
    model.set_swish(memory_efficient=False)  # the other kind cannot be exported
    return network
