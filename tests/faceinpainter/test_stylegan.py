"""StyleGAN2's layers against the paper's own formulation, which modulates weights."""

import pytest
import torch
from torch.nn import functional

from hifibench.baselines.faceinpainter.stylegan import MappingNetwork, ModulatedConv, Synthesis


def one_kernel_for_each_image(conv, x, w, demodulate):
    """Equations 1 and 3 of Karras et al., then zero insertion and the [1, 3, 3, 1] filter."""
    taps = torch.tensor([1.0, 3, 3, 1])
    outputs = []
    for image, latent in zip(x, w, strict=True):
        scales = conv.affine.weight @ latent / len(latent) ** 0.5 + conv.affine.bias
        kernel = conv.weight * scales[:, None, None] / conv.weight[0].numel() ** 0.5
        if demodulate:
            kernel = kernel / (kernel.square().sum((1, 2, 3), keepdim=True) + 1e-8).sqrt()
        if conv.up:
            spread = functional.conv_transpose2d(image, kernel.transpose(0, 1), stride=2)
            blur = taps.outer(taps)[None, None] / 16
            outputs.append(functional.conv2d(spread[:, None], blur, padding=1)[:, 0])
        else:
            outputs.append(functional.conv2d(image, kernel, padding="same"))
    return torch.stack(outputs)


@pytest.mark.parametrize(
    ("side", "up", "demodulate"), [(3, False, True), (3, True, True), (1, False, False)]
)
def test_scaling_activations_equals_modulating_weights(side, up, demodulate):
    torch.manual_seed(0)
    conv, x, w = ModulatedConv(5, 7, 6, side, up), torch.randn(3, 5, 4, 4), torch.randn(3, 6)
    expected = one_kernel_for_each_image(conv, x, w, demodulate)
    torch.testing.assert_close(conv(x, w, demodulate), expected)


def test_the_generator_has_as_many_parameters_as_stylegan2():
    # Its configuration F, at 1024.
    with torch.device("meta"):
        parts = MappingNetwork(512, 8), Synthesis([512] * 5 + [256, 128, 64, 32], 512, 1024)
    assert sum(p.numel() for part in parts for p in part.parameters()) == 30_370_060


def test_every_latent_reaches_the_image():
    torch.manual_seed(0)
    synthesis = Synthesis([8, 8, 4], 6, 16)
    latents = torch.randn(2, synthesis.styles, 6, requires_grad=True)
    images = synthesis(latents)
    assert images.shape == (2, 3, 16, 16)
    images.square().sum().backward()
    assert (latents.grad.abs().sum(2) > 0).all()


def test_noise_is_fresh_in_training_and_fixed_otherwise():
    torch.manual_seed(0)
    synthesis, latents = Synthesis([8, 4], 6, 8), torch.randn(1, 4, 6)
    for name, parameter in synthesis.named_parameters():
        if name.endswith("strength"):
            parameter.data.fill_(1)
    assert not torch.equal(synthesis(latents), synthesis(latents))
    assert torch.equal(synthesis.eval()(latents), synthesis(latents))
