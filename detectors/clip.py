"""CLIP's vision tower under a linear head: Transformers' tensors in timm's vision transformer."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn
from torch.nn import functional

from hifibench.core.errors import InputError
from hifibench.networks.architectures.layers import Normalise, sequence
from hifibench.weights.tensors import Tensors, load_strictly, read_tensors

from .classifiers import Verdict

_SIDE = 224
_MEAN, _DEVIATION = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_HEAD_WIDTH = 64  # in all of OpenAI's towers; others' wider ones differ
_DEPTHS = {768: 12, 1024: 24}  # of OpenAI's, by width
_TIMM_NAMES = {
    "embeddings.class_embedding": "cls_token",
    "embeddings.position_embedding.weight": "pos_embed",
    "embeddings.patch_embedding": "patch_embed.proj",
    "pre_layrnorm": "norm_pre",
    "encoder.layers": "blocks",
    "self_attn.out_proj": "attn.proj",
    "self_attn": "attn",
    "post_layernorm": "norm",
    "layer_norm": "norm",
}


class _Cubic(nn.Module):
    """OpenCV's cubic resize, but for its rounding to whole grey levels."""

    def forward(self, images: Tensor) -> Tensor:
        return functional.interpolate(images, _SIDE, mode="bicubic").clamp(0, 1)


class _UnitLength(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        return functional.normalize(features)


def load_effort(path: Path) -> nn.Module:
    tensors = read_tensors(path)
    for main in [key for key in tensors if key.endswith(".weight_main")]:
        _fold(tensors, main.removesuffix("weight_main"), path)
    return nn.Sequential(_Cubic(), *_load(tensors, path, "backbone.", "head.")).eval()


def _fold(tensors: Tensors, layer: str, path: Path) -> None:
    """Effort trains only the least singular directions of each attention weight."""
    for frozen in "USV":  # kept for a training loss; `weight_main` is their product
        tensors.pop(f"{layer}{frozen}_r", None)
    try:
        u, s, v = (tensors.pop(f"{layer}{part}_residual").float() for part in "USV")
        tensors[f"{layer}weight"] = tensors.pop(f"{layer}weight_main") + u @ s.diag() @ v
    except KeyError, RuntimeError:
        raise InputError(
            f"{path}: not this network's weights. It lacks residuals that fit {layer}weight_main."
        ) from None


def load_gend(path: Path, unit_length: bool) -> nn.Module:
    tower, unused = "feature_extractor.vision_model.", ["feature_extractor.visual_projection."]
    layers = _load(read_tensors(path), path, tower, "model.linear.", unused, unit_length)
    return nn.Sequential(*layers).eval()


def _load(
    tensors: Tensors,
    path: Path,
    tower: str,
    head: str,
    unused: Sequence[str] = (),
    unit_length: bool = False,
) -> list[nn.Module]:
    """`tower` and `head` are the prefixes of their tensors in the file."""
    patches = tensors.get(f"{tower}embeddings.patch_embedding.weight", torch.empty(0))
    if patches.ndim != 4 or len(patches) not in range(_HEAD_WIDTH, max(_DEPTHS) + 1, _HEAD_WIDTH):
        raise InputError(
            f"{path}: not this network's weights. It has no vision tower of OpenAI's CLIP "
            f"under {tower}*"
        )
    width, blocks = len(patches), {*re.findall(r"encoder\.layers\.(\d+)", " ".join(tensors))}
    with torch.device("meta"):
        transformer = VisionTransformer(
            img_size=_SIDE,
            patch_size=patches.shape[-1],
            num_classes=0,
            embed_dim=width,
            depth=_DEPTHS.get(width, len(blocks)),
            num_heads=width // _HEAD_WIDTH,
            pre_norm=True,
            norm_layer=partial(nn.LayerNorm, eps=1e-5),
            act_layer="quick_gelu",
            weight_init="skip",
        )
        features = _UnitLength() if unit_length else nn.Identity()
        network = sequence(tower=transformer, features=features, head=nn.Linear(width, 2))
    unused = [*unused, "tower.embeddings.position_ids"]  # older Transformers saved them
    load_strictly(network, _as_timms(tensors, tower, head), path, unused)
    return [Normalise(_MEAN, _DEVIATION), Verdict(network)]


def _as_timms(tensors: Tensors, tower: str, head: str) -> Tensors:
    """It empties `tensors`, so that a gigabyte is not held twice."""
    renamed = {}
    while tensors:
        key, tensor = tensors.popitem()
        for theirs, timms in {tower: "tower.", head: "head.", **_TIMM_NAMES}.items():
            key = key.replace(theirs, timms)
        is_token = key in ("tower.cls_token", "tower.pos_embed")
        renamed[key] = torch.atleast_2d(tensor)[None] if is_token else tensor
    for query in [key for key in renamed if ".q_proj." in key]:
        parts = [query.replace("q_proj", f"{part}_proj") for part in "qkv"]
        if all(key in renamed and renamed[key].shape == renamed[query].shape for key in parts):
            joined = torch.cat([torch.atleast_1d(renamed.pop(key)) for key in parts])
            renamed[query.replace("q_proj", "qkv")] = joined
    return renamed
