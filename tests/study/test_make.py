"""What `study make` writes, and what it refuses."""

import shutil
from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from support.cli import hifibench
from support.studies import TINTS, site_data, tint

from hifibench import load
from hifibench.results.folder import save
from hifibench.study.key import Options
from hifibench.study.lists import make_lists


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_the_site_betrays_no_method(tinted, tmp_path):
    shown = [word for method in (*TINTS, "copy-target") for word in ("--show", method)]
    hifibench("study", "make", tinted, "--out", tmp_path, "--pairs", 4, *shown)
    secrets = [*TINTS, "copy-target", *load(tinted).pairs["pair_id"]]
    for path, content in contents(tmp_path / "site").items():
        assert not [word for word in secrets if word in str(path) or word.encode() in content]
    pictures = tmp_path / "site" / "pictures"
    assert len({(p.stat().st_size, p.stat().st_mtime_ns) for p in pictures.iterdir()}) == 1
    (trials,) = site_data(tmp_path)["lists"]
    results = {pictures / name for trial in trials for name in trial["results"]}
    assert len({p.read_bytes().partition(b"\xff\xda")[0] for p in results}) == 1  # all headers
    for path in pictures.iterdir():
        with Image.open(path) as image:
            assert (b"AlgorithmicMedia" in image.info.get("xmp", b"")) == (path in results)


def test_a_rater_sees_each_swap_once_and_no_control(rated):
    (trials,) = site_data(rated)["lists"]
    plain = [trial for trial in trials if "last" not in trial]
    made_by = [tint(rated, trial["results"][0], trial["target"]) for trial in plain]
    assert Counter(made_by) == {"reddish": 12, "greenish": 12, "bluish": 9}
    assert len({trial["results"][0] for trial in plain}) == 33
    assert len({trial["last"] for trial in trials if "last" in trial}) == 2


@pytest.mark.parametrize("methods, choices", [(4, 4), (5, 2), (6, 3)])
def test_line_ups_are_balanced(methods, choices):
    options = Options(
        design="pick", show=tuple("abcdef"[:methods]), choices=choices, per_rater=60, checks=0
    )
    lists = make_lists(options, [[]] * 60, np.random.RandomState(0))
    for trials in lists:
        places = Counter(place for trial in trials for place in enumerate(trial.shown))
        assert set(places.values()) == {60 // methods}
        met = Counter(two for trial in trials for two in combinations(sorted(trial.shown), 2))
        assert len(met) == methods * (methods - 1) / 2
        assert max(met.values()) - min(met.values()) <= 2
    places = Counter((t.pair, *p) for trials in lists for t in trials for p in enumerate(t.shown))
    assert len(places) == 60 * methods * choices


def test_the_seed_decides_the_study(tinted, tmp_path):
    for name, seed in {"a": 1, "b": 1, "c": 2}.items():
        hifibench("study", "make", tinted, "--out", tmp_path / name, "--pairs", 3, "--seed", seed)
    a, b, c = (contents(tmp_path / name) for name in "abc")
    assert a == b
    assert {str(path) for path in a.keys() & c.keys()} == {"key.json", "site/index.html"}


def test_a_study_is_never_overwritten(tinted, rated, tmp_path):
    shutil.copy(rated / "key.json", tmp_path)
    before = contents(tmp_path)
    assert "key.json exists" in hifibench("study", "make", tinted, "--out", tmp_path, status=2).err
    assert contents(tmp_path) == before


def test_faceforensics_needs_a_confirmation(tree, tmp_path):
    (tmp_path / "p.yaml").write_text(
        "dataset: {kind: ffpp, frames: 1}\nmethods: {same: {kind: copy-target}}\n"
        "metrics: {smd2: {kind: smd2}}"
    )
    hifibench("run", tmp_path / "p.yaml", "--data", tree, "--out", tmp_path / "run")
    make = "study", "make", tmp_path / "run", "--out", tmp_path / "study"
    assert "--confirm-ffpp-terms" in hifibench(*make, status=2).err
    assert not (tmp_path / "study").exists()
    hifibench(*make, "--confirm-ffpp-terms")
    assert "FaceForensics++" in (tmp_path / "study" / "site" / "index.html").read_text()


def test_a_table_of_faceforensics_frames_needs_it_too(tinted, tmp_path):
    run = load(tinted)
    pairs = run.pairs.assign(target="../original_sequences/youtube/c23/videos/000.mp4")
    save(replace(run, pairs=pairs), tmp_path / "run")
    refusal = hifibench("study", "make", tmp_path / "run", "--out", tmp_path / "study", status=2)
    assert "--confirm-ffpp-terms" in refusal.err


@pytest.mark.parametrize(
    "options, message",
    [
        ("--show redish", "did you mean 'reddish'"),
        ("--ask real", "unknown aspect"),
        ("--design rank", "'rate' or 'pick'"),
        ("--choices 2", "needs --design pick"),
        ("--design pick --choices 4", "needs as many methods"),
        ("--design pick --show reddish", "needs as many methods"),
        ("--completion http://example.org", "https://"),
        ("--show bluish --per-rater 1", "nothing to judge"),
    ],
)
def test_bad_options_are_named(tinted, tmp_path, options, message):
    refusal = hifibench("study", "make", tinted, "--out", tmp_path, *options.split(), status=2)
    assert message in refusal.err
    assert not list(tmp_path.iterdir())
