"""ONNX swappers as rows of a run."""

import hashlib
import shutil

import pytest
import yaml
from support import swappers
from support.cli import hifibench
from support.faces import folder_protocol, frame_of, save
from support.swappers import MODELS

from hifibench import InputError, run
from hifibench.cache.store import Cache
from hifibench.methods.contracts import known_models
from hifibench.methods.method import Method

RECOGNISER = "arcface_w600k_r50.onnx"
SHARPNESS = {"smd2": {"kind": "smd2"}}


def light(people, **keys):
    return folder_protocol(str(people), **{"swap_faces": "target", "metrics": SHARPNESS} | keys)


def copied(models, folder, *names):
    folder.mkdir(exist_ok=True)
    for name in names:
        shutil.copy(models / name, folder)
    return folder / names[0]


def test_each_known_model_gives_a_labelled_row(models, tmp_path):
    people = tmp_path / "people"
    for person in range(3):  # grey, or the stand-ins' tints could pass for BGR results
        save(people / f"p{person}.png", frame_of(person)[..., [0, 0, 0]])
    (protocol := tmp_path / "p.yaml").write_text(yaml.safe_dump(light(people)))
    rows = [word for name in MODELS for word in ("--method", f"{name}={models / name}.onnx")]
    hifibench("run", protocol, *rows, "--limit", 2, "--out", tmp_path / "run")
    text = hifibench("report", tmp_path / "run", "--format", "md").out
    assert "FaceFusion's build of GHOST" in text and "InsightFace's inswapper" in text
    assert "does not have the released file's SHA-256" in text
    record = yaml.safe_load((tmp_path / "run/run.json").read_text())
    assert [record["methods"][name]["statuses"]["ok"] for name in MODELS] == [2] * len(MODELS)
    hifibench("verify", tmp_path / "run")


def test_a_judge_that_is_its_recogniser_is_marked(models, people, tmp_path):
    def own(file):
        crop = {"crop": "arcface", "size": 112, "normalisation": "signed"}
        return {"kind": "onnx-recogniser", "files": file, **crop}

    networks = {
        "buffalo": {"files": swappers.recogniser(tmp_path / "b.onnx", seed=7)},
        "alias": own(shutil.copy(models / RECOGNISER, tmp_path / "alias.onnx")),
        "other": own(swappers.recogniser(tmp_path / "other.onnx", seed=8)),
    }
    metrics = {f"by_{name}": {"kind": "id_similarity", "network": name} for name in networks}
    hyperswap = models / "hyperswap_1a_256.onnx"
    contract = known_models()[hyperswap.stem].contract.model_dump()
    mine = {"kind": "onnx-swapper", "path": hyperswap, "contract": contract}
    rows = {
        "known": hyperswap,
        "mine": mine | {"recogniser": networks["other"]},
        "picture": models / "uniface_256.onnx",
    }
    results = run(light(people, networks=networks, metrics=metrics), methods=rows, limit=2)
    marked = {name: row.trained_with for name, row in results.record.methods.items()}
    assert marked == {"known": ["buffalo", "alias"], "mine": ["other"], "picture": []}


def test_a_series_takes_graphs_only_when_asked(models, people):
    results = run(light(people), methods={"ghost-*": models / "ghost_*_256.onnx"}, limit=1)
    assert list(results.record.methods) == ["ghost-1", "ghost-2", "ghost-3"]
    with pytest.raises(InputError, match="no folder, zip or checkpoint matches"):
        run(light(people), methods={"all-*": models / "*"})


def test_a_renamed_file_is_known_by_its_hash(models, tmp_path, monkeypatch):
    content, released = (
        (models / "inswapper_128.onnx").read_bytes(),
        known_models()["inswapper_128"],
    )
    facts = {"sha256": hashlib.sha256(content).hexdigest(), "bytes": len(content)}
    monkeypatch.setitem(known_models(), "inswapper_128", released.model_copy(update=facts))
    for name in "download (1).onnx", "simswap_256.onnx":
        (path := tmp_path / name).write_bytes(content)
        assert Method.named("onnx-swapper", path=path).known.build == released.build
    (path := tmp_path / "alike.onnx").write_bytes(content[:-1] + b"?")
    with pytest.raises(InputError, match="not a swapper that is known"):
        Method.named("onnx-swapper", path=path).check()


def test_the_advice_for_an_unknown_file_can_be_followed(models, people, tmp_path):
    copied(models, tmp_path, RECOGNISER)
    path = shutil.copy(models / "hyperswap_1a_256.onnx", tmp_path / "mine.onnx")
    (protocol := tmp_path / "p.yaml").write_text(yaml.safe_dump(light(people)))
    command = "run", protocol, "--limit", 1, "--out"
    advice = hifibench(*command, tmp_path / "a", "--method", f"NAME={path}", status=2).err
    assert "--set methods.NAME.model=" in advice
    model = "methods.NAME.model=hyperswap_1a_256"
    hifibench(*command, tmp_path / "b", "--method", f"NAME={path}", "--set", model)
    protocol.write_text(protocol.read_text() + advice[advice.index("methods:\n") :])
    hifibench(*command, tmp_path / "c")
    hifibench("verify", tmp_path / "c")


def test_missing_companions_are_named_together(models, people, tmp_path, empty_weights):
    path = copied(models, tmp_path / "alone", "ghost_2_256.onnx")
    with pytest.raises(InputError, match=r"(?s)w600k_r50\.onnx.*crossface_ghost\.onnx"):
        run(light(people), methods={"a": path})
    hifibench("weights", "add", "buffalo", models / RECOGNISER)
    row = {"kind": "onnx-swapper", "path": path, "converter": models / "crossface_ghost.onnx"}
    results = run(light(people), methods={"a": row, "b": models / path.name}, limit=1)
    assert results.record.methods["a"].digest == results.record.methods["b"].digest


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        (b"\x08\x08 cut short", "not an ONNX model"),
    ],
)
def test_a_file_that_is_no_graph_says_so(content, message, people, tmp_path):
    path = tmp_path / "uniface_256.onnx"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        run(light(people), methods={"a": path}, limit=1)


def test_every_file_is_in_the_fingerprint_by_content(models, tmp_path):
    def fingerprint(path):
        with Cache() as cache:
            return Method.named("onnx-swapper", path=path).fingerprint(cache)

    def folder(name):
        path = copied(models, tmp_path / name, RECOGNISER, "crossface_ghost.onnx")
        outside = {"save_as_external_data": True, "location": "tensors.bin"}
        return swappers.swapper(path.with_name("ghost_1_256.onnx"), 256, **outside)

    first = fingerprint(folder("first"))
    assert fingerprint(folder("moved")) == first
    for name in "ghost_1_256.onnx", "tensors.bin", "crossface_ghost.onnx", RECOGNISER:
        path = folder(f"other {name}")
        file = path.with_name(name)
        file.write_bytes(file.read_bytes().replace(b"stand-in", b"stand-by") + b"\x32\x00")
        assert fingerprint(path) != first, name
