"""A user's detector, declared by what it outputs."""

import numpy as np
import pytest
import torch
from support.graphs import export, linear
from support.seeded_weights import load_stored
from torch import nn

from hifibench import InputError
from hifibench.networks.declared import DeclaredVerdict

CROPS = np.random.default_rng(0).integers(0, 256, (4, 16, 16, 3), np.uint8)


def load(module, folder, **settings):
    path = export(module, folder / "mine.onnx", (1, 3, 16, 16))
    return load_stored("onnx-detector", files=path, crop="box", size=16, **settings)


@pytest.mark.parametrize("output", ["logits", "probabilities"])
@pytest.mark.parametrize(("classes", "index"), [(1, None), (2, 0), (2, 1), (3, 1)])
def test_every_form_of_output_gives_the_probability_of_fake(output, classes, index, tmp_path):
    logits = linear((3, 16, 16), classes)
    probabilities = nn.Sequential(logits, nn.Sigmoid() if classes == 1 else nn.Softmax(dim=1))
    module = logits if output == "logits" else probabilities
    model = load(module, tmp_path, normalisation="signed", output=output, fake_index=index)
    expected = probabilities(torch.from_numpy(CROPS).permute(0, 3, 1, 2) / 127.5 - 1)[:, index or 0]
    fake, log_odds = model.forward(CROPS).T
    np.testing.assert_allclose(fake, expected, atol=1e-5)
    np.testing.assert_allclose(log_odds, expected.logit(), atol=1e-5)


@pytest.mark.parametrize(
    ("classes", "settings", "message"),
    [
        (2, {"output": "logits"}, "`fake_index` must say"),
        (2, {"output": "logits", "fake_index": 2}, "from 0 to 1"),
        (1, {"output": "probabilities"}, "outside 0…1"),
    ],
)
def test_an_output_that_belies_its_declaration_is_refused(classes, settings, message, tmp_path):
    with pytest.raises(InputError, match=rf"mine\.onnx: .*{message}"):
        load(linear((3, 16, 16), classes), tmp_path, normalisation="raw", **settings)


def test_certainty_stays_finite_and_nan_stays_nan():
    rows = DeclaredVerdict(output="probabilities").verdict(np.array([[0.0], [1.0], [np.nan]]))
    assert rows[:2, 0].tolist() == [0, 1]
    assert np.isfinite(rows[:2]).all()
    assert np.isnan(rows[2]).all()
