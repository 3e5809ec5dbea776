"""A detector whose evidence is planted, so that its scores and its saliency are known."""

import pytest
import torch
import yaml
from support.graphs import export
from torch import nn


class Planted(nn.Module):
    """Its logit rises with the contrast in the upper right quarter of the crop."""

    def forward(self, images):
        half = images.shape[-1] // 2
        return 40 * (images[:, :, :half, half:] - 0.4).square().mean((1, 2, 3))[:, None] - 2


@pytest.fixture(scope="session")
def planted():
    return Planted()


@pytest.fixture(scope="session")
def declared(planted, tmp_path_factory):
    file = export(planted, tmp_path_factory.mktemp("planted") / "mine.onnx", (1, 3, 32, 32))
    settings = {"crop": "box", "size": 32, "normalisation": "unit", "output": "logits"}
    return {"kind": "onnx-detector", "files": str(file), **settings}


@pytest.fixture(scope="session")
def lender(declared, tmp_path_factory):
    """It has no dataset."""
    path = tmp_path_factory.mktemp("lender") / "lender.yaml"
    path.write_text(
        yaml.safe_dump({"networks": {"mine": declared, "wide": declared | {"scale": 2}}})
    )
    return path


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    from hifibench.detectors.backbones import classifier
    from hifibench.weights.checkpoints import Header, write_checkpoint

    torch.manual_seed(0)
    path = tmp_path_factory.mktemp("trained") / "seeded.safetensors"
    settings = {"backbone": "test_vit", "size": 32}
    header = Header(role="detector", kind="trained-detector", settings=settings)
    write_checkpoint(path, header, classifier("test_vit", 32, pretrained=False).state_dict())
    return path
