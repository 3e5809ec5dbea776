"""The full-size recipes and the importer, on seeded helpers."""

from importlib.resources import files

import numpy as np
import pytest
import torch
from parity import seeded
from support.cli import hifibench
from support.seeded_weights import hififace_stand_ins
from support.upstream import slices
from torch.nn import functional

from hifibench.cache.store import Cache
from hifibench.methods.cost import with_cost
from hifibench.methods.method import Method
from hifibench.training.recipe import load_recipe
from hifibench.training.step import Step
from hifibench.weights.catalogue import Resource
from hifibench.weights.checkpoints import prefixed, read_checkpoint, under
from hifibench.weights.tensors import read_tensors

# A processor without bf16 would take minutes to emulate it.
PRECISION = "bf16" if torch.ops.mkldnn._is_mkldnn_bf16_supported() else "fp32"


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    return hififace_stand_ins(tmp_path_factory.mktemp("stand-ins"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["256", "512", "n3d", "bare", "blend", "concat"])
def test_each_recipe_takes_a_step(name, stand_ins, miniature):
    changes = {
        "batch_size": 1,
        "same_identity": 1,
        "precision": PRECISION,
        "data": {"smallest": 0, "people": "p0..p1"},
    }
    recipe = load_recipe(f"hififace-{name}", (changes | stand_ins).items())
    with Cache() as cache:
        trainer = recipe.prepare(miniature / "faces", cache, "cpu")
    step = Step(recipe, "train", 1, torch.device("cpu"))
    weights = trainer.generator.module.stem.weight, trainer.discriminator.module.layers[0].weight
    before = [weight.clone() for weight in weights]
    batch = trainer.batch(step)
    logged = trainer.learn(batch, step)
    assert batch.truth.shape[-1] == (512 if name == "512" else 256)
    assert all(value.isfinite() and value > 0 for value in logged.values())
    assert {"cycle", "perceptual", "r1"} < logged.keys()
    assert ("shape" in logged, "segmentation" in logged) == (name != "n3d", name != "bare")
    for weight, old in zip(weights, before, strict=True):  # Adam's first step is the rate
        assert (weight - old).abs().median().item() == pytest.approx(1e-4, rel=0.01)
    if name == "256":
        assert trainer.generator.module.decoder[0].norm1.scale.in_features == 512 + 80 + 64 + 6
        assert with_cost(*trainer.export("train"), name).cost.macs == pytest.approx(102.39e9, 0.05)


@pytest.mark.slow
def test_xuehys_generator_matches_upstream(tmp_path):
    helpers = {"f_id": seeded.state_dict("arcface"), "f_3d": seeded.state_dict("deep3d")}
    released = seeded.state_dict("hififace-xue")
    for name, tensors in helpers.items():
        released |= prefixed(f"id_extractor.{name}", tensors)
    torch.save(released, tmp_path / "generator_1.pth")
    path = tmp_path / "xuehy.safetensors"
    hifibench("convert", "hififace", tmp_path / "generator_1.pth", "--out", path)
    header, tensors = read_checkpoint(path, "generator")
    assert header.recognisers == ("arcface",)
    assert sum(t.numel() for t in under("generator", tensors).values()) == 61_896_584
    swapper = Method.named("checkpoint", path=path).architecture().build(tensors, path)

    spec = seeded.fixture("hififace-xue")
    images = torch.from_numpy(slices(spec["cases"])).permute(0, 3, 1, 2) / 255
    for image, case in zip(images, spec["cases"], strict=True):
        result = swapper.generator(image[None], seeded.tensor(*case["vector"])[None])
        for key, output in zip(("I_r", "I_low", "M_r", "M_low"), result, strict=False):
            grid = spec["grid"][str(output.shape[-1])]
            got = output[0][:, grid][:, :, grid]
            np.testing.assert_allclose(got, case["expected"][key], rtol=0, atol=spec["tolerance"])

    # Upstream's helpers see the whole crop: as it is, and in a bicubic resize.
    source, target, identity = images[:1], images[1:2], swapper.identity
    ours, theirs = (identity.regressor.module(image) for image in (source, target))
    embedding = identity.recogniser.module(functional.interpolate(source, 112, mode="bicubic"))
    expected = torch.cat([ours[:, :80], theirs[:, 80:], embedding / embedding.norm()], dim=1)
    torch.testing.assert_close(identity(source, target), expected)


def test_another_file_is_not_converted(tmp_path):
    torch.save({"weight": torch.zeros(1)}, tmp_path / "discriminator_1.pth")
    arguments = tmp_path / "discriminator_1.pth", "--out", tmp_path / "out.safetensors"
    assert "not a generator_" in hifibench("convert", "hififace", *arguments, status=2).err
    assert not (tmp_path / "out.safetensors").exists()


@pytest.mark.slow
def test_lpips_is_its_definition_on_the_stores_vgg(stand_ins):
    backbone = Resource.named(**stand_ins["perceptual"])
    heads = read_tensors(files("lpips") / "weights/v0.1/vgg.pth")
    images, expected = torch.rand(2, 3, 32, 32, generator=torch.Generator().manual_seed(0)), 0
    for level, maps in enumerate(backbone.features(backbone.ends)(images)):
        first, second = functional.normalize(maps)
        expected += ((first - second).square() * heads[f"lin{level}.model.1.weight"]).sum(1).mean()
    assert backbone.distance()(images[:1], images[1:]).item() == pytest.approx(
        expected.item(), 1e-3
    )
