"""Tiny Transformers image classifiers, saved as their makers would publish them."""

import torch
import transformers

_DESIGNS = {
    "ViT": (
        {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
        | {"num_attention_heads": 2, "image_size": 32, "patch_size": 8, "initializer_range": 0.2},
        {"size": {"height": 32, "width": 32}, "image_mean": [0.4, 0.5, 0.6]},
    ),
    "ConvNext": (  # resizes the shorter side, then cuts out the centre
        {"num_stages": 2, "hidden_sizes": [8, 8], "depths": [1, 1], "initializer_range": 0.4},
        {"size": {"shortest_edge": 32}, "crop_pct": 0.8},
    ),
    "MobileViT": (  # takes blue first, and is not normalised
        {"hidden_sizes": [8, 8, 8], "neck_hidden_sizes": [8] * 7, "initializer_range": 0.45},
        {"size": {"shortest_edge": 72}, "crop_size": {"height": 64, "width": 64}},
    ),
}


def save_classifier(folder, labels, design="ViT", seed=0, shard="1GB", **settings):
    torch.manual_seed(seed)
    shape, processing = _DESIGNS[design]
    config = getattr(transformers, f"{design}Config")(
        id2label=dict(enumerate(labels)), **shape, **settings
    )
    model = getattr(transformers, f"{design}ForImageClassification")(config)
    model.save_pretrained(folder, max_shard_size=shard)
    getattr(transformers, f"{design}ImageProcessor")(**processing).save_pretrained(folder)
    return folder
