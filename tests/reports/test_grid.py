import shutil

import numpy as np
import pytest
from PIL import Image
from support.cli import hifibench
from support.swaps import AWKWARD, score, write_swaps

PARTIAL = "[partial] $x$ 中 ő\x1b[31m"
SIDE, STEP = 384, 392


def names_in(caption):
    return caption.strip().rpartition("From the top: ")[2].removesuffix(".").split(", ")


def tiles(path, rows):
    """Of a grid without a caption, whose faces end at its lower edge."""
    pixels = np.asarray(Image.open(path), float)[-(STEP * (rows - 1) + SIDE) :]
    return [
        [pixels[y : y + SIDE, x : x + SIDE] for x in range(0, pixels.shape[1], STEP)]
        for y in range(0, len(pixels), STEP)
    ]


def test_each_column_shows_its_own_swap_in_the_targets_framing(varied, tmp_path):
    options = ["--pair", "s05_s06", "--pair", "s01_s02", "--no-caption"]
    options += ["--only", "floor", "--only", PARTIAL, "--only", AWKWARD]
    out = hifibench("grid", varied.folder, *options, "--out", tmp_path / "grid.png").out
    assert out == "Pairs chosen by name. From the top: s05_s06, s01_s02.\n"
    (source, target, copy, partial, swap), (*_, missing, _) = tiles(tmp_path / "grid.png", 2)
    assert (copy == target).all() and (partial == swap).all()
    middle, top = np.s_[170:250, 150:230], np.s_[:30]
    assert (swap[top] == target[top]).all() and np.abs(swap - target)[middle].mean() > 5
    assert np.abs(source - target).mean() > 5
    assert np.median(missing) == 232 and missing.min() < 50  # grey, with words
    facts = Image.open(tmp_path / "grid.png").info
    assert facts["Description"] == out.strip() and facts["dpi"][0] >= 300
    assert b"compositeWithTrainedAlgorithmicMedia" in facts["xmp"]


@pytest.mark.parametrize(
    ("options", "words", "key"),
    [
        (["best"], "best pairs by ID similarity", lambda table: table.mean(axis=1)),
        (["worst", "--by", "pose", "--of", "=blurred"], "for =blurred", lambda t: t["=blurred"]),
        (["disputed"], "most disputed", lambda table: np.ptp(table, axis=1)),
    ],
)
def test_the_caption_says_how_the_pairs_were_picked(varied, tmp_path, options, words, key):
    shown = ["--only", AWKWARD, "--only", "=blurred", "--count", 2, "--out", tmp_path / "grid.pdf"]
    out = hifibench("grid", varied.folder, "--pick", *options, *shown).out
    metric = "pose" if "pose" in options else "id_similarity"
    table = varied.samples.pivot(index="pair_id", columns="method", values=metric)
    order = np.argsort(-np.asarray(key(table[[AWKWARD, "=blurred"]])))
    assert words in out and names_in(out) == table.index[order[:2]].tolist()
    content = (tmp_path / "grid.pdf").read_bytes()
    assert b"/Keywords (synthetic" in content and b"/Subject" in content


def test_a_seed_repeats_and_moved_results_are_checked(pairs, tmp_path):
    score(tmp_path / "run", {"ours": write_swaps(tmp_path / "swaps", pairs)}, only=["ours", "smd2"])
    command = "grid", tmp_path / "run", "--count", 2, "--out", tmp_path / "grid.png"
    drawn, picture = hifibench(*command).out, (tmp_path / "grid.png").read_bytes()
    assert "seed 0" in drawn and names_in(hifibench(*command, "--seed", 1).out) != names_in(drawn)
    moved = shutil.move(tmp_path / "swaps", tmp_path / "moved")
    assert "--method" in hifibench(*command, status=2).err
    hifibench(*command, "--method", f"ours={moved}")
    assert (tmp_path / "grid.png").read_bytes() == picture
    other = write_swaps(tmp_path / "other", pairs, blur=1)
    assert "not those" in hifibench(*command, "--method", f"ours={other}", status=2).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--pair", "s01_s2"], "did you mean 's01_s02'"),
        (["--pair", "s01_s02", "--pick", "best"], "--pick has no effect"),
        (["--by", "pose"], "--by has no effect"),
        (["--pick", "disputed"], "needs two methods"),
        (["--pick", "best", "--by", "fid"], "unknown per-pair metric"),
        (["--count", 0], "from 1 to"),
        (["--out", "grid.jpg"], ".pdf or .png"),
    ],
)
def test_what_cannot_be_drawn_as_asked_is_refused(good, tmp_path, options, message):
    command = "grid", good.folder, "--out", tmp_path / "grid.png"
    assert message in hifibench(*command, *options, status=2).err
