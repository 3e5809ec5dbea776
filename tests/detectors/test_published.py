"""The published detectors give their makers' scores and crops."""

import numpy as np
import pytest
import torch
from parity import seeded
from scipy.special import expit
from support.seeded_weights import add_seeded, load_stored
from support.upstream import assert_crops_match, assert_parity, shots, slices

from hifibench.detectors.classifiers import Verdict
from hifibench.networks.network import Network
from hifibench.weights.store import locate
from hifibench.weights.tensors import read_tensors


@pytest.mark.parametrize("kind", ["ffpp-xception", "dfb-xception", "dfdc-b7", "sbi"])
def test_seeded_detector_matches_upstream(kind):
    add_seeded(kind)
    model, fake = load_stored(kind), Network.named(kind).outputs["fake"]
    assert_parity(kind, lambda crops: model.forward(crops)[:, fake])
    assert (
        list(model.crop(*next(shots())).shape[:2]) == seeded.fixture(kind)["cases"][0]["slice"][2:]
    )
    if kind in ("dfdc-b7", "sbi"):  # the others start from dlib: see networks/test_crops.py
        assert_crops_match(kind, model.crop)


def test_dfdc_averages_the_probabilities_of_its_checkpoints(tmp_path):
    add_seeded("dfdc-b7")
    (first,), second = locate(Network.named("dfdc-b7")), tmp_path / "second"
    tensors = read_tensors(first)
    tensors["fc.bias"] += 3
    torch.save(tensors, second)
    model = load_stored("dfdc-b7", files=[first, second])
    second.unlink()
    case = seeded.fixture("dfdc-b7")["cases"][0]
    (alone,) = case["expected"]["values"]
    shifted = expit(np.log(alone / (1 - alone)) + 3)
    assert model.forward(slices([case]))[0, 0] == pytest.approx((alone + shifted) / 2, abs=1e-4)


@pytest.mark.parametrize("members", [1, 3])
def test_log_odds_keep_their_order_where_probabilities_saturate(members):
    logits = torch.tensor([-200.0, -120, -20, 0, 18, 19, 40, 200])[:, None]
    fake, log_odds = Verdict(*[torch.nn.Identity()] * members)(logits).T
    assert fake[-4:].tolist() == [1, 1, 1, 1]
    np.testing.assert_allclose(log_odds, logits[:, 0], atol=1e-4)
