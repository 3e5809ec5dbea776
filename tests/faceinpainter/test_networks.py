"""Both stages, their ablations, and where their gradients go."""

from dataclasses import replace

import pytest
import torch
from torch import nn

from hifibench.baselines.common.layers import rescale
from hifibench.baselines.faceinpainter.encoders import Target
from hifibench.baselines.faceinpainter.geometry import landmarks
from hifibench.baselines.faceinpainter.jr import JrNet
from hifibench.baselines.faceinpainter.settings import Refiner
from hifibench.baselines.faceinpainter.sfi import SfiNet
from hifibench.cache.store import Cache
from hifibench.training.recipe import builtin_recipes, load_recipe
from hifibench.training.step import Step

PAPERS_CODES = {"identity": 512, "expression": 10, "pose": 12, "texture": 512}


@pytest.fixture(scope="module")
def trainer(prepare):
    trainer = prepare(ema=0)
    nn.init.normal_(trainer.swapper.jr.head.weight)  # which starts at zero
    return trainer


@pytest.fixture(scope="module")
def inputs(trainer):
    """A batch of strangers, and its targets as the stages take them."""
    recipe = trainer.recipe.model_copy(update={"same_image": 0})
    batch = trainer.batch(Step(recipe, "sfi", 1, torch.device("cpu")))
    return batch, trainer.swapper.encoders.target(rescale(batch.target, 0.5), batch.foreground)


def test_equation_3_keeps_the_background_exactly_and_none_of_the_foreground(trainer, inputs):
    (batch, target), sfi = inputs, trainer.swapper.sfi.eval()
    inside = target.foreground.bool().expand(-1, 3, -1, -1)
    assert 0.2 < inside.float().mean() < 0.8
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.equal(sfi(batch.identity, target)[~inside], target.image[~inside])
    painted = (sfi.synthesis(sfi.latents(batch.identity, target)) + 1) / 2
    assert torch.equal(sfi(batch.identity, target)[inside], painted[inside])


def test_the_texture_code_sees_the_foreground_alone(trainer, inputs):
    target, read = inputs[1], trainer.swapper.encoders.target
    for changed, same in (1 - target.foreground, True), (target.foreground, False):
        code = read(target.image * (1 - changed / 2), target.foreground).texture
        assert torch.equal(code, target.texture) == same


def test_equation_12_leaves_the_occlusion_once_the_face_is_moved_into_place(prepare):
    swapper = prepare().swapper
    face = torch.rand(1, 3, 32, 32)
    occluded, foreground = face.clone(), torch.zeros(1, 1, 32, 32)
    occluded[..., 12:16, 10:20] += 0.25
    foreground[..., 6:26, 6:26] = 1
    # The reconstruction lacks the occluder, and it lies two pixels to the right.
    camera = torch.tensor([[1e-5, 0, 0, 0], [0, -1e-5, 0, 0]])[None]
    moved = camera + torch.tensor([[0, 0, 0, 2 / 16], [0, 0, 0, 0]])
    swapper.sfi.forward = lambda *_: face.roll(2, 3)
    swapper.encoders.geometry, swapper.encoders.cameras = lambda _: (None, moved), lambda pose: pose
    residual = swapper.residual(None, Target(occluded, foreground, None, camera, None))
    torch.testing.assert_close(residual, occluded - face)


def test_equation_13_gives_each_channel_the_styles_mean_and_deviation():
    norm = (
        JrNet(Refiner(widths=[1] * 5, style=1), {"identity": 1, "texture": 1}, []).blocks[0].norm1
    )
    for layer, gain in (norm.scale, 3), (norm.shift, 5):
        layer.weight.data.fill_(gain), layer.bias.data.zero_()
    styled = norm(torch.tensor([[[[10.0, 30.0]]]]), torch.tensor([[2.0]]))
    assert styled.flatten().tolist() == pytest.approx([10 - 6, 10 + 6])


def test_the_full_networks_have_the_papers_sizes():
    layout = load_recipe("faceinpainter").generator
    with torch.device("meta"):
        sfi, jr = SfiNet(layout.sfi, 256, PAPERS_CODES), JrNet(layout.jr, PAPERS_CODES, [])
    assert sfi.fusion.weight.shape == (1024, 1046)
    assert sfi.synthesis.constant.shape == (512, 4, 4)
    assert (len(jr.down), len(jr.blocks), len(jr.up)) == (3, 8, 4)


def noticed(function, inputs):
    """The fields whose change moves the function's value."""

    def changed(value):
        return [v.flip(0) for v in value] if isinstance(value, list) else value.flip(0)

    given = {name: value for name, value in vars(inputs).items() if value is not None}
    return {
        name
        for name, value in given.items()
        if not torch.equal(function(replace(inputs, **{name: changed(value)})), function(inputs))
    }


CODES, DFT = {"expression", "pose", "texture"}, {"detail", "boxes"}
ROWS = {  # Table 1: what of the target reaches w, what reaches Equation 14, and whether L_CX is on
    "faceinpainter": (CODES, {"swap", "residual", "identity", "texture", *DFT}, True),
    "faceinpainter-no-dft": (CODES, {"swap", "residual", "identity", "texture"}, True),
    "faceinpainter-no-residual": (CODES, {"swap", "identity", "texture"}, True),
    "faceinpainter-no-adares": (CODES, {"swap", "residual"}, True),
    "faceinpainter-sfi": (CODES, None, True),
    "faceinpainter-no-texture": (CODES - {"texture"}, None, True),
    "faceinpainter-no-expression": (CODES - {"expression"}, None, True),
    "faceinpainter-no-pose": (CODES - {"pose"}, None, True),
    "faceinpainter-no-contextual": (CODES, None, False),
    "faceinpainter-learned-code": ({"image"}, None, True),
}


def differences(full, row, key=""):
    if isinstance(full, dict):
        for name in full:
            yield from differences(full[name], row[name], f"{key}.{name}".lstrip("."))
    elif full != row:
        yield key, row


@pytest.mark.parametrize("row", ROWS)
def test_each_row_of_table_1_is_the_papers(row, prepare, inputs):
    assert {n for n in builtin_recipes() if "faceinpainter" in n} == {*ROWS, "faceinpainter-tiny"}
    full, ablated = (load_recipe(name).describe() for name in ("faceinpainter", row))
    trainer = prepare(**dict(differences(full, ablated)), ema=0)
    (batch, target), swapper, (codes, refined_from, contextual) = inputs, trainer.swapper, ROWS[row]
    for stage in trainer.stages:
        trainer.begin(stage)
        step = Step(trainer.recipe, stage, 1, torch.device("cpu"))
        assert ("contextual" in trainer.learn(batch, step)) == contextual
    assert noticed(lambda target: swapper.sfi.latents(batch.identity, target), target) == codes
    if refined_from is None:
        assert trainer.stages == ("sfi",)
    else:
        draft = swapper.draft(batch.identity, batch.own_identity, target)
        assert noticed(swapper.jr, draft) == refined_from


@pytest.mark.parametrize("stage", ["sfi", "jr"])
def test_each_term_reaches_its_own_stage_and_no_frozen_network(trainer, inputs, stage):
    (batch, target), swapper, objective = inputs, trainer.swapper, trainer.objective
    judge, same = trainer.learners[f"{stage}_discriminator"].module, torch.ones(2)
    if stage == "sfi":
        swap = swapper.sfi(batch.identity, target)
        terms = objective.first(swap, batch.identity, target, same, judge)
        step = Step(trainer.recipe, stage, 1, torch.device("cpu"))
        terms["path"] = objective.path(swapper.sfi, batch.identity, target, step)
    else:
        swap = swapper.jr(swapper.draft(batch.identity, batch.own_identity, target))
        terms = objective.second(swap, batch.identity, batch.target, same, judge)
    assert len(terms) == {"sfi": 7, "jr": 5}[stage]
    for name, term in terms.items():
        swapper.zero_grad()
        term.backward(retain_graph=True)
        reached = {
            key for key, p in swapper.named_parameters() if p.grad is not None and p.grad.any()
        }
        assert {key.partition(".")[0] for key in reached} == {stage}, name
        assert any(key.startswith(f"{stage}.fusion") for key in reached), name
        assert stage == "sfi" or "jr.transfers.3.parts.0.confidence.0.weight" in reached, name


def test_3ddfas_camera_puts_the_landmarks_where_the_face_finder_does(micro, shared):
    files = ["mb05_120x120.pth", "param_mean_std_62d_120x120.pkl"]
    changes = {
        "generator.regressor.files": [shared / "weights" / file for file in files],
        "generator.refine": False,
        "data.people": "001..004",
    }
    with Cache() as cache:
        trainer = load_recipe(micro, changes.items()).prepare(shared / "data/london", cache, "cpu")
    encoders, everyone = trainer.swapper.encoders, range(len(trainer.faces))
    # Away from the template, where a constant would do.
    images = trainer.faces.images(everyone).roll((-4, 6), (2, 3))
    expected = trainer.faces.points(everyone) + torch.tensor([6, -4])
    found = (landmarks(encoders.cameras(encoders.geometry(images)[1])) + 1) * 32 - 0.5
    assert (found - expected).norm(dim=2).mean() < 2
