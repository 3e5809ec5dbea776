"""SFace and DINOv2, with their real weights, against other implementations."""

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from skimage.data import astronaut
from support.cli import hifibench
from support.seeded_weights import load_stored
from torch.nn import functional

from hifibench.faces.face import Face
from hifibench.networks.network import Network
from hifibench.weights.fetch import obtain

POINTS = np.array([[205.0, 101.7], [246.8, 103.7], [224.7, 129.0], [201.7, 139.2], [245.3, 141.9]])


def test_sface_is_opencvs_recogniser(shared):
    hifibench("weights", "add", "sface", path := shared / "weights/sface.onnx")
    model, opencv = load_stored("sface"), cv2.FaceRecognizerSF.create(str(path), "")
    row = np.r_[0, 0, 1, 1, POINTS.ravel(), 1].astype(np.float32)
    expected = opencv.feature(opencv.alignCrop(np.ascontiguousarray(astronaut()[..., ::-1]), row))
    found = model.forward(model.crop(astronaut(), Face.around(POINTS))[None])
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_dinov2_is_the_transformer_that_its_file_describes():
    (path,) = obtain(Network.named("dinov2"))
    weights, model = load_file(path), load_stored("dinov2")
    crop = model.crop(astronaut(), Face.around(POINTS))

    def apply(function, name, x, *shape, **options):
        return function(x, *shape, weights[f"{name}.weight"], weights[f"{name}.bias"], **options)

    def norm(name, x):
        return apply(functional.layer_norm, name, x, [384], eps=1e-6)

    image = torch.tensor((crop / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).float()
    patches = apply(
        functional.conv2d,
        "embeddings.patch_embeddings.projection",
        image.permute(2, 0, 1),
        stride=14,
    )
    first, grid = weights["embeddings.position_embeddings"][0].split([1, 37 * 37])
    patches += functional.interpolate(grid.T.reshape(1, 384, 37, 37), 16, mode="bicubic")[0]
    x = torch.cat([weights["embeddings.cls_token"][0] + first, patches.flatten(1).T])
    for layer in (f"encoder.layer.{n}" for n in range(12)):
        y = norm(f"{layer}.norm1", x)
        heads = (
            apply(functional.linear, f"{layer}.attention.attention.{part}", y)
            .view(-1, 6, 64)
            .transpose(0, 1)
            for part in ("query", "key", "value")
        )
        y = functional.scaled_dot_product_attention(*heads).transpose(0, 1).flatten(1)
        x = x + weights[f"{layer}.layer_scale1.lambda1"] * apply(
            functional.linear, f"{layer}.attention.output.dense", y
        )
        y = functional.gelu(apply(functional.linear, f"{layer}.mlp.fc1", norm(f"{layer}.norm2", x)))
        x = x + weights[f"{layer}.layer_scale2.lambda1"] * apply(
            functional.linear, f"{layer}.mlp.fc2", y
        )
    np.testing.assert_allclose(model.forward(crop[None])[0], norm("layernorm", x)[0], atol=1e-3)
