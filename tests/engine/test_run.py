"""What a run gives, and what it does not depend on."""

import json
import shutil
import subprocess
import sys
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cli import hifibench as cli
from support.faces import LIGHT_METRICS, folder_protocol, frame_of, pixels_of, save

import hifibench
from hifibench.baselines.warp import Warp

METHODS = {
    "warp": {"kind": "warp"},
    "floor": {"kind": "copy-target"},
    "ceiling": {"kind": "copy-source"},
}


def ordered(results):
    return results.samples.sort_values(["method", "pair_id"], ignore_index=True)


def test_the_demo(tmp_path):
    first = cli("run", "protocols/demo.yaml", "--out", tmp_path)
    results = hifibench.load(tmp_path)
    assert [
        results.value("copy-target", name) for name in ("id", "pose", "frechet", "probe_auc")
    ] == [0, 0, 0, 50]
    assert results.value("copy-source", "id") == 100
    assert results.value("warp", "id") > 80
    assert results.value("warp", "probe_auc") > 70
    assert "copy-target" in first.out
    assert "Computed no features" in cli("run", "demo", "--out", tmp_path).err
    pd.testing.assert_frame_equal(hifibench.load(tmp_path).summary, results.summary)


def test_the_run_folder_keeps_its_contract(people, tmp_path):
    results = hifibench.run(folder_protocol(people), methods=METHODS, out=tmp_path)
    pairs, samples, summary = (
        pd.read_parquet(tmp_path / f"{n}.parquet") for n in ("pairs", "samples", "summary")
    )
    assert (
        " ".join(pairs.columns[:8])
        == "pair_id group source source_frame target target_frame source_identity target_identity"
    )
    assert list(samples.columns) == ["method", "pair_id", "status", *LIGHT_METRICS]
    assert (
        " ".join(summary.columns[:8])
        == "method metric value ci_low ci_high n_expected n_scored signature"
    )
    assert (len(pairs), len(samples), len(summary)) == (6, 18, 12)
    assert pairs["source_identity"].tolist() == ["p01", "p02", "p03", "p04", "p05", "p00"]
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["weights"]["dlib"] == [
        "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30"
    ]
    assert {"format", "protocol", "libraries", "device", "timings"} <= record.keys()
    pd.testing.assert_frame_equal(results.summary, summary)
    assert results.value("warp", "similarity") == pytest.approx(
        samples.query("method == 'warp'")["similarity"].mean()
    )


def test_results_do_not_depend_on_batch_size_method_order_or_cache(people, tmp_path, monkeypatch):
    def run(cache, methods, **options):
        monkeypatch.setenv("HIFIBENCH_CACHE", str(tmp_path / cache))
        return hifibench.run(folder_protocol(people), methods=methods, **options)

    plain = run("a", METHODS, batch_size=1, workers=1)
    run("c", {"warp": METHODS["warp"]}, only=["similarity"], limit=3)
    for other in (
        run("b", dict(reversed(METHODS.items())), batch_size=5, workers=3),
        run("c", METHODS),
        run("a", METHODS),
    ):
        pd.testing.assert_frame_equal(ordered(other), ordered(plain), atol=1e-5, rtol=0)
        assert set(other.summary["signature"]) == set(plain.summary["signature"])


def test_each_crop_is_seen_once(people, empty_cache, monkeypatch):
    from hifibench.media import reader

    decodes = []
    monkeypatch.setattr(
        reader,
        "decode_image",
        lambda s, real=reader.decode_image: decodes.append(s.name) or real(s),
    )
    computed = hifibench.run(folder_protocol(people), methods=METHODS).record.computed
    assert len(set(decodes)) == 6
    assert len(decodes) == 12  # once for their faces, and once for `warp`
    assert computed == {"faces": 12, "dlib": 12, "landmarks": 12, "smd2": 12}
    more = hifibench.run(
        folder_protocol(people), methods={**METHODS, "dark": lambda s, t: t // 2 + 20}
    )
    assert more.record.computed == {"faces": 6, "dlib": 6, "landmarks": 6, "smd2": 6}


def test_an_unchanged_rerun_does_not_import_torch(people, tmp_path):
    (path := tmp_path / "p.yaml").write_text(
        yaml.safe_dump(folder_protocol(str(people), methods=METHODS))
    )
    cli("run", path, "--out", tmp_path / "run")
    script = (
        "import sys, hifibench.cli.main as c\n"
        "try: c.main(sys.argv[1:])\n"
        "finally: print('torch' in sys.modules)"
    )
    rerun = subprocess.run(
        [sys.executable, "-c", script, "run", path, "--out", tmp_path / "run"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert rerun.stdout.endswith("False\n")


def test_signatures_follow_content_and_settings_but_not_paths(people, tmp_path):
    def signatures(root=people, **changes):
        results = hifibench.run(folder_protocol(root), methods={"m": METHODS["floor"]}, set=changes)
        return dict(zip(results.summary["metric"], results.summary["signature"], strict=True))

    def changed(other):
        return {name for name in base if base[name] != other[name]}

    base, moved = signatures(), shutil.copytree(people, tmp_path / "moved")
    assert changed(signatures(moved, **{"metrics.id.tolerance": 3, "min_coverage": 0.5})) == set()
    assert changed(signatures(**{"metrics.id.top_k": 2})) == {"id"}
    assert changed(signatures(**{"networks.dlib.centred": False})) == {"id", "similarity"}
    assert changed(signatures(**{"networks.smd2.size": 128})) == {"smd2"}
    assert changed(signatures(**{"finder.kind": "mtcnn", "finder.smallest_face": 0.3})) == set(base)
    assert changed(signatures(swap_faces="target")) == set(base)
    save(moved / "p02.png", frame_of(2, shot=1))
    assert changed(signatures(moved)) == set(base)


def test_bad_images_get_a_status_and_never_end_the_run(people, tmp_path):
    data, swaps = shutil.copytree(people, tmp_path / "data"), tmp_path / "swaps"
    blank = np.zeros_like(frame_of(0))
    save(data / "p05.png", blank)
    save(swaps / "p00_p01.png", frame_of(1))
    save(swaps / "p01_p02.png", blank)
    (swaps / "p02_p03.png").write_bytes(b"not an image")
    (path := tmp_path / "p.yaml").write_text(yaml.safe_dump(folder_protocol("data")))
    outcome = cli("run", path, "--method", f"m={swaps}", "--out", tmp_path / "run", status=1)
    assert "25.0%" in outcome.err
    results = hifibench.load(tmp_path / "run")
    assert results.samples["status"].tolist() == [
        "ok",
        "no_face",
        "unreadable",
        "missing",
        "excluded",
        "excluded",
    ]
    summary = results.summary.set_index("metric")
    assert summary.loc["id", ["value", "n_expected", "n_scored"]].tolist() == [25, 4, 4]
    assert summary.loc["pose", ["n_expected", "n_scored"]].tolist() == [4, 1]
    assert "p05.png: no face" in results.details["reason"].iloc[-1]
    cli(
        "run",
        path,
        "--method",
        f"m={swaps}",
        "--set",
        "min_coverage=0.25",
        "--out",
        tmp_path / "run",
    )


def test_nothing_scored_is_null_with_a_reason(people):
    summary = hifibench.run(
        folder_protocol(people), methods={"m": lambda s, t: None}
    ).summary.set_index("metric")
    assert summary.loc["id", "value"] == 0
    assert summary.drop("id")["value"].isna().all()
    assert set(summary.drop("id")["reason"]) == {"no swap was scored"}


def test_a_function_scores_as_its_saved_outputs_do(people, tmp_path):
    threads = set()

    def swap(source, target):
        threads.add(threading.current_thread())
        target[60:160] = source[60:160]  # writing into its arguments harms nobody
        return target

    for n in range(6):
        frames = (pixels_of(people / f"p{k % 6:02d}.png").copy() for k in (n + 1, n))
        save(tmp_path / f"p{n:02d}_p{(n + 1) % 6:02d}.png", swap(*frames))
    state = torch.get_rng_state()
    samples = hifibench.run(
        folder_protocol(people), methods={"a": swap, "b": tmp_path}
    ).samples.set_index("method")
    pd.testing.assert_frame_equal(
        samples.loc["a"].reset_index(drop=True), samples.loc["b"].reset_index(drop=True)
    )
    assert samples["id"].mean() == 100
    assert threads == {threading.current_thread()}
    assert torch.equal(torch.get_rng_state(), state)


def test_a_function_must_return_uint8(people):
    with pytest.raises(hifibench.InputError, match=r"uint8 RGB.*float64"):
        hifibench.run(folder_protocol(people), methods={"m": lambda s, t: t / 255})


def test_out_keeps_the_users_files(people, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for method in ("floor", "ceiling"):
        hifibench.run(folder_protocol(people), methods={method: METHODS[method]}, out=tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert set(hifibench.load(tmp_path).samples["method"]) == {"ceiling"}
    (other := tmp_path / "other").mkdir()
    (other / "summary.parquet").write_text("mine")
    with pytest.raises(hifibench.InputError, match="not part of a hifibench run"):
        hifibench.run(folder_protocol(people), methods=METHODS, out=other)
    assert (other / "summary.parquet").read_text() == "mine"


def test_one_message_lists_all_that_is_missing(tmp_path, empty_weights):
    error = cli(
        "run",
        "ffpp",
        "--data",
        tmp_path / "nowhere",
        "--method",
        "ours=absent",
        "--out",
        tmp_path / "run",
        status=2,
    ).err
    for expected in (
        "nowhere",
        "method ours",
        "weights add cosface",
        "--skip shape",
        "third party's copy",
    ):
        assert expected in error
    assert not empty_weights.exists()
    assert not (tmp_path / "run").exists()


def test_the_london_protocol(shared, tmp_path):
    cli("weights", "add", "3ddfa", *(shared / "weights").glob("*120x120*"))
    cli(
        "run",
        "london",
        "--data",
        shared / "data/london",
        "--set",
        "dataset.people=001..006",
        "--out",
        tmp_path,
    )
    results = hifibench.load(tmp_path)
    first = results.pairs.iloc[0]
    assert first.target.endswith("neutral/001.jpg")
    assert first.source.endswith("smiling/002.jpg")
    assert (first.gender, first.age) == ("female", "24")
    assert results.value("copy-source", "shape") == results.value("copy-target", "expression") == 0
    assert 0 < results.value("warp", "shape") < results.value("copy-target", "shape")
    assert results.value("copy-source", "expression") > 1


def test_a_generator_that_does_not_repeat_itself_cannot_poison_the_cache(
    people, empty_cache, monkeypatch
):
    def run(method, metric):
        return hifibench.run(folder_protocol(people), methods={"m": method}, only=[metric]).value(
            "m", metric
        )

    monkeypatch.setattr(
        Warp, "load", lambda *_: lambda source, target, seed: 255 - (255 - target.pixels) // 2
    )
    run({"kind": "warp"}, "pose")
    monkeypatch.setattr(Warp, "load", lambda *_: lambda source, target, seed: target.pixels)
    plain = run({"kind": "warp"}, "smd2")
    assert run(lambda source, target: 255 - (255 - target) // 2, "smd2") < plain / 2


def test_a_callers_reduced_precision_is_suspended_and_restored(people, empty_cache, request):
    matmul, seen = torch.backends.cuda.matmul, set()
    request.addfinalizer(partial(setattr, matmul, "fp32_precision", matmul.fp32_precision))
    matmul.fp32_precision = "tf32"
    hifibench.run(
        folder_protocol(people),
        only=["smd2"],
        methods={"m": lambda s, t: seen.add(matmul.fp32_precision)},
    )
    assert (seen, matmul.fp32_precision) == ({"ieee"}, "tf32")


@settings(max_examples=15)
@given(
    st.fixed_dictionaries(
        {
            "metrics.id.top_k": st.integers(1, 2),
            "metrics.id.gallery": st.sampled_from(["all", "sources"]),
            "dataset.partners": st.integers(1, 2),
        }
    ),
    st.floats(0, 1),
    st.text("ab", min_size=1),
)
def test_a_signature_changes_exactly_when_a_deciding_setting_does(people, deciding, least, name):
    def signature(**changes):
        results = hifibench.run(
            folder_protocol(people), methods={name: METHODS["floor"]}, only=["id"], set=changes
        )
        return results.summary.at[0, "signature"]

    as_by_default = set(deciding.values()) == {1, "all"}
    assert (signature(**deciding, min_coverage=least, name=name) == signature()) == as_by_default
