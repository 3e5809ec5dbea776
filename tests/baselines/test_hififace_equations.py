"""HifiFace's equations on flat colours, where helpers that average each channel give hand sums."""

import math

import pytest
import torch
from torch import nn

from hifibench.baselines.common.adversarial import as_fake, as_real, r1_penalty
from hifibench.baselines.common.frozen import Frozen
from hifibench.baselines.hififace.identity import ShapeAwareIdentity
from hifibench.baselines.hififace.losses import Batch, Objective
from hifibench.baselines.hififace.network import GeneratorNet, Result
from hifibench.baselines.hififace.settings import Layout, Losses
from hifibench.networks.network import TorchNetwork

SOURCE, TARGET = (0.8, 0.6, 0.0), (0.0, 0.3, 0.4)
SWAP, LOW, RESTORED = (0.6, 0.8, 0.0), (0.0, 0.6, 0.8), (0.3, 0.3, 0.4)
FACE_WIDTHS = {SOURCE: 8, TARGET: 4}  # of each one's mask


class Colour(TorchNetwork):
    outputs = {
        "identity": slice(0, 3),
        "shape": slice(0, 1),
        "expression": slice(1, 2),
        "camera": slice(2, 3),
    }

    def build(self, files):
        return None, nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())


def flat(colour, side=8):
    return torch.tensor(colour).view(1, -1, 1, 1).expand(2, -1, side, side)


def shape_aware():
    network = Colour(kind="colour")
    layout = Layout(
        recogniser=network, regressor=network, coefficients=("shape", "expression", "camera")
    )
    return ShapeAwareIdentity(layout, Frozen(network, None), Frozen(network, None))


def two_landmarks(rows):
    """At (shape, expression) and (camera, 0)."""
    return nn.functional.pad(rows, (0, 1)).view(-1, 2, 2)


def evaluate(source=SOURCE, target=TARGET, same=1, landmarks=two_landmarks, cycle=1, **weights):
    calls = []

    def generator(image, identity, backdrop=None):
        calls.append((image[0].mean((1, 2)).tolist(), identity[0].tolist()))
        colour = SWAP if len(calls) == 1 else RESTORED
        return Result(flat(colour), flat(LOW, 2), flat([0.75]), flat([0.4], 2), None)

    mask = torch.zeros(2, 1, 8, 8)
    mask[..., :4, : FACE_WIDTHS[target]] = 1
    codes = [torch.tensor([colour] * 2) for colour in (source, source, target, target)]
    objective = Objective(
        Losses(**weights),
        shape_aware(),
        landmarks,
        perceptual=lambda a, b: (a - b).square().mean((2, 3)).sum(1),
        discriminator=lambda images: images[:, 0].mean((1, 2)),
    )
    terms = objective(generator, Batch(*codes, flat(target), flat(target), mask, same), cycle)[1]
    return {name: term.item() for name, term in terms.items()}, calls


# c_fuse is (0.8, 0.3, 0.4). One pair of the two shows one person.
BY_HAND = {
    "shape": 0.5 * ((0.2 + 0.5 + 0.4) / 2 + (0.8 + 0.3 + 0.4) / 2),  # Equations 4 and 6
    "identity": 5 * ((1 - 0.96) + (1 - 0.36)),  # 5 and 6
    "segmentation": 100 * ((0.25 * 0.25 + 0.75 * 0.75) + (0.25 * 0.6 + 0.75 * 0.4)),  # 7
    "reconstruction": 20 * ((0.6 + 0.5 + 0.4) / 3 + (0 + 0.3 + 0.4) / 3) / 2,  # 8
    "cycle": 1 * 0.3 / 3,  # 9
    "perceptual": 5 * (0.36 + 0.25 + 0.16) / 2,  # 10
}


@pytest.mark.parametrize("name", BY_HAND)
def test_each_loss_tells_source_from_target(name):
    assert evaluate()[0][name] == pytest.approx(BY_HAND[name], abs=1e-5)
    assert evaluate(TARGET, SOURCE)[0][name] != pytest.approx(BY_HAND[name], abs=0.01)


def test_the_adversarial_term_judges_the_swap_and_neither_input():
    terms = evaluate()[0]
    assert terms.keys() == {*BY_HAND, "adversarial"}
    # The logit is the red channel: 0.6 in the swap, 0.8 in the source, 0 in the target and I_low.
    assert terms["adversarial"] == pytest.approx(math.log(1 + math.exp(-0.6)))


def test_what_the_generator_is_given_there_and_back():
    (image, identity), (back, returned) = evaluate()[1]
    assert image == pytest.approx(TARGET) and back == pytest.approx(SWAP)
    assert identity == pytest.approx([0.8, 0.3, 0.4, *SOURCE])
    assert returned == pytest.approx([0.0, 0.8, 0.0, 0.0, 0.6, 0.8])


def test_inference_builds_the_identity_that_training_does():
    identity = shape_aware()(flat(SOURCE), flat(TARGET))
    assert identity[0].tolist() == pytest.approx([0.8, 0.3, 0.4, *SOURCE])


def test_the_shape_loss_on_coefficients():
    assert evaluate(landmarks=None)[0]["shape"] == pytest.approx(0.5 * (1.1 + 1.5) / 3)


def test_strangers_have_no_true_answer():
    terms = evaluate(same=0)[0]
    assert terms["reconstruction"] == terms["perceptual"] == 0


def test_terms_can_be_lazy_or_dropped():
    assert evaluate(cycle=4)[0]["cycle"] == pytest.approx(0.4)
    terms, calls = evaluate(cycle=0, shape=0, low=0)
    assert len(calls) == 1 and not {"cycle", "shape"} & terms.keys()
    assert terms["identity"] == pytest.approx(5 * 0.04, abs=1e-5)


def test_the_discriminator_losses():
    assert as_real(torch.tensor([math.log(3)])) == pytest.approx(-math.log(0.75))
    assert as_fake(torch.tensor([math.log(3)])) == pytest.approx(-math.log(0.25))
    images = torch.rand(2, 3, 2, 2, requires_grad=True)
    assert r1_penalty(3 * (2 * images - 1).sum((1, 2, 3)), images) == 12 * 3**2 / 2


@pytest.mark.parametrize(
    ("fusion", "fused", "image", "low"),
    [
        ("sff", [0.25 * 4 + 0.75 * 8], 0.75, 0.25),  # Equations 2 and 3
        ("concat", [4, 8], 0.75, 0.25),
        ("blend", [4], 0.75, 0.25),
        ("bare", [4], 1, 1),
    ],
)
def test_fusion(fusion, fused, image, low):
    layout = Layout(framing={"size": 32}, encoder=(1,) * 4, upsampling=(1, 1), fusion=fusion)
    net, seen = GeneratorNet(layout, 2), []
    outputs = {
        net.decoder[-1]: 4,
        net.sigma: 8,
        net.to_low_mask: -math.log(3),
        net.to_mask: math.log(3),
        net.to_image: 0.9,
        net.to_low: 0.5,
    }
    for layer in filter(None, outputs):
        layer.register_forward_hook(lambda layer, _, x: torch.full_like(x, outputs[layer]))
    net.refiner[0].register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    result = net(flat(TARGET, 32), torch.ones(2, 2))
    torch.testing.assert_close(seen[0], flat(fused).float())
    torch.testing.assert_close(result.image, image * 0.9 + (1 - image) * flat(TARGET, 32))
    torch.testing.assert_close(result.low, low * 0.5 + (1 - low) * flat(TARGET, 8))
