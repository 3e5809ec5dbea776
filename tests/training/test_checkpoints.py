"""Checkpoints as methods, and the files that are not checkpoints."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from support.cli import hifibench
from support.faces import folder_protocol, frame_of, pixels_of, save
from support.generators import assert_batched_swaps_equal_single_ones, swap_inputs, swaps_of

import hifibench as package
from hifibench.baselines.hififace.swapper import Swapper
from hifibench.cache.store import Cache
from hifibench.datasets.dataset import Dataset
from hifibench.faces.align import ARCFACE_112, paste_back
from hifibench.faces.face import Face, FaceImage
from hifibench.methods.architecture import to_pixels
from hifibench.methods.decoys import with_wrong_sources
from hifibench.methods.method import Method, SwapInput, SwapSet
from hifibench.networks import exported
from hifibench.networks.network import Network
from hifibench.weights.checkpoints import Header, read_checkpoint, write_checkpoint
from hifibench.weights.store import locate

# Untrained, and stored without its copy of dlib's 22 MB. Never regenerate it.
FORMAT_1 = Path(__file__).with_name("format-1.safetensors")


def rewritten(path, to, tensors=None, **changes):
    with safe_open(path, "pt") as file:
        header = json.loads(file.metadata()["hifibench"]) | changes
    save_file(tensors or load_file(path), to, {"hifibench": json.dumps(header)})
    return to


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    (dlib,) = locate(Network.named("dlib"))
    carried = {f"recogniser.{dlib.name}": torch.from_numpy(np.fromfile(dlib, np.uint8))}
    path = tmp_path_factory.mktemp("format-1") / "generator.safetensors"
    return rewritten(FORMAT_1, path, load_file(FORMAT_1) | carried)


def swap(checkpoint, people, out, *more, source="p00.png", status=0):
    images = "--source", people / source, "--target", people / "p01.png", "--out", out
    return hifibench("swap", checkpoint, *images, *more, status=status)


def test_format_1_still_gives_what_it_gave(checkpoint):
    architecture = Method.named("checkpoint", path=checkpoint).architecture()
    module = architecture.build(read_checkpoint(checkpoint, "generator")[1], checkpoint)
    source, target = (torch.arange(2 * 3 * 32 * 32) * 7 % 251 / 251).view(2, 1, 3, 32, 32)
    expected = json.loads(FORMAT_1.with_suffix(".json").read_text())
    np.testing.assert_allclose(module(source, target)[0, :, ::16, ::16], expected, atol=1e-4)


def test_swap_marks_its_image_and_keeps_the_background(checkpoint, people, tmp_path, empty_weights):
    swap(checkpoint, people, tmp_path / "a.png")
    swap(checkpoint, people, tmp_path / "b.png", source="p02.png")
    with Image.open(tmp_path / "a.png") as image:
        assert "DigitalSourceType" in image.info["XML:com.adobe.xmp"]
    a, b, target = map(pixels_of, (tmp_path / "a.png", tmp_path / "b.png", people / "p01.png"))
    assert (a[:, :40] == target[:, :40]).all()
    assert (a != target).any() and (a != b).any()


def test_settings_are_passed_on(checkpoint, people, tmp_path):
    swap(checkpoint, people, tmp_path / "a.png")
    swap(checkpoint, people, tmp_path / "b.png", "--set", "identity_gain=1")
    assert (pixels_of(tmp_path / "a.png") != pixels_of(tmp_path / "b.png")).any()
    outcome = swap(checkpoint, people, tmp_path / "c.png", "--set", "fusoin=bare", status=2)
    assert "did you mean 'fusion'" in outcome.err


def test_swap_refuses_a_faceless_image_and_overwriting_an_input(checkpoint, people, tmp_path):
    blank = save(tmp_path / "blank.png", np.zeros((64, 64, 3), np.uint8))
    outcome = swap(checkpoint, people, tmp_path / "a.png", source=blank, status=2)
    assert "blank.png: no face found" in outcome.err
    assert "overwrite" in swap(checkpoint, people, blank, source=blank, status=2).err


def test_a_run_marks_the_training_and_tells_variants_apart(checkpoint, people):
    def row(**keys):
        return {"kind": "checkpoint", "path": checkpoint, **keys}

    rows = {"a": checkpoint, "b": row(settings={"identity_gain": 1}), "c": row(wrong_sources=True)}
    results = package.run(folder_protocol(people, swap_faces="target"), methods=rows)
    record = results.record.methods["a"]
    assert (record.trained_with, record.trained_on_people) == (["dlib"], 2)
    assert record.statuses["ok"] == 6
    assert len({results.value(name, "similarity") for name in rows}) == 3


def test_a_wrong_source_is_a_third_person(people):
    with Cache() as cache:
        table = Dataset.named("folder", root=people).pair_table(cache)
    decoys = with_wrong_sources(SwapSet({}), table).decoys
    for pair in table.pairs:
        person = decoys[pair.pair_id].file.path.stem
        assert person not in (pair.source_identity, pair.target_identity)


def test_wrong_sources_are_found_by_the_protocols_finder(checkpoint, people, empty_cache):
    row = {"kind": "checkpoint", "path": checkpoint, "wrong_sources": True}
    protocol = folder_protocol(people, swap_faces="target", methods={"a": row})
    assert package.run(protocol, only=["smd2"]).record.computed["faces"] == 6


def test_an_unchanged_rerun_does_not_import_torch(checkpoint, people):
    protocol = folder_protocol(str(people), swap_faces="target")
    rows = {"a": {"kind": "checkpoint", "path": str(checkpoint), "wrong_sources": True}}
    package.run(protocol, methods=rows)
    code = f"import hifibench, sys; hifibench.run({protocol}, methods={rows})"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


def test_cost_prints_three_figures(checkpoint):
    parameters, macs, speed = hifibench("cost", checkpoint, "--frames", 1).out.splitlines()
    # dlib's file is 22.5 MB of float32, and its convolutions come to 0.27 G by hand.
    assert 5.5 < float(parameters.split()[-1]) < 5.7
    assert 0.26 < float(macs.split()[-1]) < 0.29
    assert float(speed.split()[3]) > 0


def test_a_variant_does_not_show_the_cost_of_the_saved_network(tmp_path):
    counted = {"parameters": 3, "macs": 5}
    path = rewritten(FORMAT_1, tmp_path / "a.safetensors", cost=counted)
    assert Method.named("checkpoint", path=path).cost() == counted
    variant = Method.named("checkpoint", path=path, settings={"fusion": "bare"}, fps=7)
    assert variant.cost() == {"fps": 7}


def test_convert_does_not_overwrite_its_input(checkpoint):
    outcome = hifibench("convert", "hififace", checkpoint, "--out", checkpoint, status=2)
    assert "overwrite" in outcome.err


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"format": 2, "new": 1},
            "has checkpoint format 2, but this hifibench reads up to format 1",
        ),
        ({"role": "state"}, "is a training run's state, not a generator"),
        ({"kind": "os.system"}, "unknown kind 'os.system'"),
        ({}, "its copy of dlib: expected one file"),
    ],
)
def test_a_checkpoint_that_cannot_be_used_says_why(people, tmp_path, changes, message):
    path = rewritten(FORMAT_1, tmp_path / "odd.safetensors", **changes)
    assert message in swap(path, people, tmp_path / "a.png", status=2).err


def test_files_that_are_not_checkpoints(checkpoint, people, tmp_path):
    save_file({"a": torch.zeros(1)}, tmp_path / "foreign.safetensors")
    (tmp_path / "cut.safetensors").write_bytes(FORMAT_1.read_bytes()[:-10])
    tensors = load_file(checkpoint)
    del tensors["generator.stem.bias"]
    rewritten(checkpoint, tmp_path / "lacking.safetensors", tensors)
    for name, message in {
        "foreign": "no description",
        "cut": "not a whole",
        "absent": "no such checkpoint",
        "lacking": "lacks stem.bias",
    }.items():
        path = tmp_path / f"{name}.safetensors"
        assert message in swap(path, people, tmp_path / "a.png", status=2).err


def test_a_damaged_generator_does_not_swap(checkpoint, people, tmp_path):
    write_checkpoint(path := tmp_path / "a.safetensors", *read_checkpoint(checkpoint, "generator"))
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    assert "is damaged" in swap(path, people, tmp_path / "a.png", status=2).err
    assert not (tmp_path / "a.png").exists()


@pytest.mark.parametrize("role", ["generator", "detector"])
def test_no_flipped_bit_changes_what_a_checkpoint_gives(role, tmp_path):
    header = Header(role=role, kind="k", settings={"gain": 0.1, "name": "é"}, step=7)
    tensors = {"b": torch.arange(3.0), "a": torch.tensor(2), "none": torch.zeros(0)}
    write_checkpoint(path := tmp_path / "a.safetensors", header, tensors)
    read, loaded = read_checkpoint(path, role)
    assert read == header and all(torch.equal(loaded[key], tensors[key]) for key in tensors)
    whole = path.read_bytes()
    for place, byte in enumerate(whole):
        damaged = tmp_path / f"{place}.safetensors"
        damaged.write_bytes(whole[:place] + bytes([byte ^ 1]) + whole[place + 1 :])
        with pytest.raises(package.InputError):
            read_checkpoint(damaged, role)


def test_a_swap_is_the_modules_output_for_the_source_and_then_the_target_in_rgb(checkpoint):
    architecture, inputs = Method.named("checkpoint", path=checkpoint).architecture(), swap_inputs()
    module = architecture.build(read_checkpoint(checkpoint, "generator")[1], checkpoint)
    crop, pair = architecture.crop(), inputs[2]
    source, target = (
        torch.tensor(crop(image.pixels, image.face)).permute(2, 0, 1)[None] / 255
        for image in (pair.source, pair.target)
    )
    made = module(source, target)[0]
    place = pair.target.pixels, crop.matrix(pair.target.face), made[3].numpy()
    expected = paste_back(to_pixels(made[:3]), *place).astype(int)
    assert np.abs(expected - swaps_of(checkpoint, inputs, "cpu")[2]).max() <= 1


def test_batched_swaps_equal_single_ones(checkpoint, device, monkeypatch):
    assert_batched_swaps_equal_single_ones(checkpoint, swap_inputs(), device, monkeypatch)


def test_each_source_is_encoded_once(checkpoint, people, device, monkeypatch):
    encode, counts = Swapper.encode, []
    monkeypatch.setattr(Swapper, "encode", lambda *a: counts.append(len(a[1])) or encode(*a))
    methods = {"own": {"kind": "checkpoint", "path": checkpoint}}
    protocol = folder_protocol(people, methods=methods, swap_faces="target")
    protocol["dataset"] |= {"partners": 3}
    results = package.run(protocol, device=device, batch_size=4, workers=1, cache=False)
    assert (results.samples.pair_id.nunique(), sum(counts)) == (18, 6)


def test_bf16_is_close_to_float32_and_never_shares_its_cache(checkpoint, device):
    inputs, precisions = swap_inputs(), ("float32", "bf16")
    exact, rough = (swaps_of(checkpoint, inputs, device, precision=p) for p in precisions)
    for one, other in zip(exact, rough, strict=True):
        assert 0 < np.abs(one.astype(int) - other).mean() < 0.5
    methods = [Method.named("checkpoint", path=checkpoint, precision=p) for p in precisions]
    assert methods[0].fingerprint(Cache()) != methods[1].fingerprint(Cache())


def test_an_exported_generator_gives_the_same_pixels(checkpoint, monkeypatch):
    monkeypatch.setattr(
        exported.log, "info", lambda *notice: pytest.fail(str(notice))
    )  # no fallback
    method = Method.named("checkpoint", path=checkpoint)
    face = Face.around(np.array(ARCFACE_112) + np.array([80, 50]))
    eager, graph = (
        method.inference("cpu", export)(
            [SwapInput("", FaceImage(frame_of(0), face), FaceImage(frame_of(1), face), None)]
        )[0]
        for export in (False, True)
    )
    assert np.abs(eager.astype(int) - frame_of(1)).max() > 20
    assert np.abs(eager.astype(int) - graph).max() <= 1
