"""Torch modules and batched functions as methods."""

import inspect

import pytest
import torch
from torch import nn

import hifibench
from hifibench import Function


class Darker(nn.Module):
    def __init__(self, black=0.0):
        super().__init__()
        self.gain, self.black = nn.Parameter(torch.tensor(0.8, dtype=torch.float64)), black
        self.dropout, self.frozen = nn.Dropout(0.5), nn.Dropout(0.5).eval()

    def forward(self, source, target):
        assert not torch.is_grad_enabled() and source.dtype == torch.float64
        return self.dropout((target - self.black) * self.gain + self.black)


def darker(source, target):
    return (target * 0.8).round().astype("uint8")


def score(people, **methods):
    protocol = {"dataset": {"kind": "folder", "root": people}, "metrics": {"smd2": "smd2"}}
    return hifibench.run(protocol, methods=methods)


def test_a_module_scores_as_the_same_function_on_arrays_and_is_left_as_found(people):
    module = Darker()
    results = score(
        people,
        arrays=darker,
        module=module,
        batched=Function(lambda source, target: target * 0.8, batched=True),
        crops=Function(darker, align="arcface", size=112),
        signed=Function(Darker(-1), align="arcface", size=112, value_range=(-1, 1)),
    )
    value = {name: results.value(name, "smd2") for name in results.summary["method"]}
    assert (
        value["arrays"] == value["module"] == value["batched"] != value["crops"] == value["signed"]
    )
    assert module.training and module.dropout.training and not module.frozen.training


class Narrow(nn.Module):
    def forward(self, source, target):
        return target.view(len(target), 3, 8, 8)


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (nn.Conv2d(3, 3, 1), r"takes \(input\)"),
        (lambda target: target, r"takes \(target\)"),
        (Narrow(), r"Narrow\(source, target\) failed on tensors of \(4, 3, 192, 256\)"),
        (Function(lambda s, t: 2 * t - 1, batched=True), "value_range"),
        (Function(lambda s, t: t.permute(0, 2, 3, 1), batched=True), "shape N×3×H×W"),
        (Function(lambda s, t: t[:1], batched=True), "1 swaps for 4 pairs"),
        (Function(lambda s, t: (t, s), batched=True), "not tuple"),
        (Function(lambda s, t: t / 0, batched=True), "NaN or infinite"),
    ],
)
def test_errors_name_the_cause(people, method, cause):
    with pytest.raises(hifibench.InputError, match=cause):
        score(people, ours=method)


def test_a_function_may_use_the_older_tf32_switches(people, request):
    request.addfinalizer(lambda: torch.set_float32_matmul_precision("highest"))
    torch.set_float32_matmul_precision("high")
    cudnn, seen = torch.backends.cudnn, set()

    def swap(source, target):
        with cudnn.flags(enabled=True):
            pass
        seen.add((cudnn.conv.fp32_precision, torch.backends.cuda.matmul.allow_tf32))
        return target

    score(people, ours=swap)
    assert seen == {("ieee", False)}
    assert cudnn.allow_tf32 and torch.get_float32_matmul_precision() == "high"
    assert (cudnn.fp32_precision, cudnn.conv.fp32_precision) == ("none", "tf32")


def test_a_functions_annotations_need_not_exist_when_it_runs(people):
    def typed(source: ForTypeCheckers, target: ForTypeCheckers):  # noqa: F821
        return darker(source, target)

    results = score(people, typed=typed, plain=darker)
    assert results.value("typed", "smd2") == results.value("plain", "smd2")


@pytest.mark.parametrize("name", sorted({*hifibench.__all__} - {"InputError"}))
def test_public_signatures_can_be_read(name):
    assert inspect.signature(getattr(hifibench, name)).parameters
