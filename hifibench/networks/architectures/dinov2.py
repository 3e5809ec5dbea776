"""Meta's Hugging Face checkpoint of DINOv2, loaded into timm's vision transformer."""

from pathlib import Path

import timm
import torch
from timm.layers.pos_embed import resample_abs_pos_embed
from torch import nn

from ...weights.tensors import load_strictly, read_tensors
from .layers import imagenet_normalisation

_PATCH = 14
_TIMM_NAMES = {
    "embeddings.cls_token": "cls_token",
    "embeddings.position_embeddings": "pos_embed",
    "embeddings.patch_embeddings.projection": "patch_embed.proj",
    "encoder.layer": "blocks",
    "attention.attention": "attn",
    "attention.output.dense": "attn.proj",
    "layer_scale": "ls",
    "lambda1": "gamma",
    "layernorm": "norm",
}


def load_dinov2(path: Path, side: int) -> nn.Module:
    """A module that gives the class token of images with this side."""
    tensors = {}
    for key, tensor in read_tensors(path).items():
        for theirs, timms in _TIMM_NAMES.items():
            key = key.replace(theirs, timms)
        tensors[key] = tensor
    for query in [key for key in tensors if ".query." in key]:
        parts = [query.replace("query", part) for part in ("query", "key", "value")]
        tensors[query.replace("query", "qkv")] = torch.cat(
            [tensors.pop(k) for k in parts if k in tensors]
        )
    if "pos_embed" in tensors:
        grid = [side // _PATCH] * 2
        tensors["pos_embed"] = resample_abs_pos_embed(tensors["pos_embed"], grid, antialias=False)
    transformer = timm.create_model("vit_small_patch14_dinov2", img_size=side, weight_init="skip")
    load_strictly(transformer, tensors, path, unused=["embeddings.mask_token"])
    return nn.Sequential(imagenet_normalisation(), transformer).eval()
