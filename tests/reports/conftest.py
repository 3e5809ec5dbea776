import pytest
import torch
from support.graphs import export
from support.swaps import AWKWARD, score, write_swaps


class Smoothness(torch.nn.Module):
    def forward(self, images):
        return -(images[..., 1:] - images[..., :-1]).abs().mean(dim=(1, 2, 3))[:, None]


@pytest.fixture(scope="session")
def pairs():
    return score(None, {}).pairs


@pytest.fixture(scope="session")
def good(tmp_path_factory, pairs):
    root = tmp_path_factory.mktemp("good")
    return score(root / "good", {"ours": write_swaps(root / "swaps", pairs)})


@pytest.fixture(scope="session")
def blurred(tmp_path_factory, pairs):
    root = tmp_path_factory.mktemp("blurred")
    return score(root / "blurred", {"ours": write_swaps(root / "swaps", pairs, blur=1)})


@pytest.fixture(scope="session")
def varied(tmp_path_factory, pairs):
    """A run with something of everything that a report shows."""
    root = tmp_path_factory.mktemp("varied")
    methods = {
        AWKWARD: write_swaps(root / "sharp", pairs),
        "=blurred": write_swaps(root / "blurred", pairs, blur=1),
        "[partial] $x$ 中 ő\x1b[31m": write_swaps(root / "partial", pairs, without=3),
        "_lazy": write_swaps(root / "lazy", pairs, role="target", suffix=".jpg"),
    }
    detector = {
        "kind": "onnx-detector",
        "files": export(Smoothness(), root / "detector.onnx", (1, 3, 64, 64)),
        "crop": "arcface",
        "size": 64,
        "normalisation": "unit",
        "output": "logits",
    }
    changes = {
        "networks.smooth": detector,
        "metrics.auc": {"kind": "auc", "network": "smooth"},
        "metrics.unsplit": {"kind": "smd2", "split": "test"},
        "sweep": {"metrics": ["auc"], "degradations": ["blur", "noise"], "strengths": [1, 5]},
    }
    return score(root / "run", methods, set=changes)
