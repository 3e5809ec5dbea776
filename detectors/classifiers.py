"""The published detectors' networks: from RGB in 0…1 to P(fake) and its log-odds."""

from collections.abc import Sequence
from pathlib import Path

import timm
import torch
from efficientnet_pytorch import EfficientNet
from torch import Tensor, nn
from torch.nn import functional

from hifibench.networks.architectures.layers import (
    imagenet_normalisation,
    sequence,
    signed_normalisation,
)
from hifibench.weights.tensors import Tensors, load_strictly, read_tensors


class Verdict(nn.Module):
    """The mean P(fake) of classifiers that give one logit, or two of which the second is fake."""

    def __init__(self, *classifiers: nn.Module) -> None:
        super().__init__()
        self.classifiers = nn.ModuleList(classifiers)

    def forward(self, images: Tensor) -> Tensor:
        logits = torch.stack([classify(images) for classify in self.classifiers], dim=1).float()
        each = logits[..., 0] if logits.shape[2] == 1 else logits[..., 1] - logits[..., 0]
        # Summed as logarithms, since probabilities near 1 would all round to it.
        fake, real = (-functional.softplus(sign * each) for sign in (-1, 1))
        log_odds = fake.logsumexp(dim=1) - real.logsumexp(dim=1)
        return torch.stack([log_odds.sigmoid(), log_odds], dim=1)


def load_xception(
    tensors: Tensors, path: Path, prefix: str, unused: Sequence[str] = ()
) -> nn.Module:
    with torch.device("meta"):
        xception = timm.create_model("legacy_xception", num_classes=2)
    # The last layer is the second of a pair if the network was built with dropout.
    tensors = {
        key.replace("last_linear.1.", "fc.").replace("last_linear.", "fc."): tensor
        for key, tensor in tensors.items()
    }
    network = load_strictly(sequence(**{prefix: xception}), tensors, path, unused)
    return nn.Sequential(signed_normalisation(), Verdict(network)).eval()


def load_b7s(paths: Sequence[Path]) -> nn.Module:
    return nn.Sequential(imagenet_normalisation(), Verdict(*map(_load_b7, paths))).eval()


def _load_b7(path: Path) -> nn.Module:
    tensors = read_tensors(path)
    with torch.device("meta"):
        network = sequence(
            encoder=timm.create_model("tf_efficientnet_b7", num_classes=0), fc=nn.Linear(2560, 1)
        )
    return load_strictly(network, tensors, path, unused=["encoder.classifier."])


def load_sbi(path: Path) -> nn.Module:
    tensors = read_tensors(path)
    with torch.device("meta"):
        network = EfficientNet.from_name("efficientnet-b4", num_classes=2)
    network.set_swish(memory_efficient=False)  # the other kind cannot be exported
    return Verdict(load_strictly(sequence(net=network), tensors, path)).eval()
