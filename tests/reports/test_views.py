"""The page's views: the worst clips over time, and the same pairs under every method."""

import base64
import html
import io
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.clips import clip_protocol, save_frames, swaying

import hifibench

METRICS = {
    "flicker": {"kind": "flicker"},
    "similarity": {"kind": "id_similarity", "network": "dlib"},
}


def section(page, name):
    found = re.search(f'<section id="{name}">.*?</section>', page, re.S)
    return found[0] if found else ""


def greys(text, role):
    found = re.findall(f'alt="{role}" src="data:image/jpeg;base64,([^"]+)', text)
    return np.array([np.mean(Image.open(io.BytesIO(base64.b64decode(f)))) for f in found])


@pytest.fixture(scope="module")
def strobing(tmp_path_factory):
    """Clip `a` shimmers throughout. Clip `b` flashes in frame 9 alone, and lacks frame 2."""
    root = tmp_path_factory.mktemp("strobing")
    clips = {"a": swaying(0, 14), "b": swaying(4, 14)}
    offsets = {"a": np.resize([6, -6], 14), "b": np.r_[np.zeros(9), 30, 20, 10, 0, 0]}
    for name, clip in clips.items():
        lit = clip + offsets[name][:, None, None, None]
        save_frames(root / "ours" / name, lit.clip(0, 255).astype(np.uint8))
    (root / "ours/b/002.png").unlink()
    targets = [save_frames(root / name, clip) for name, clip in clips.items()]
    protocol = clip_protocol(root, targets, METRICS)
    return hifibench.run(protocol, methods={"ours": root / "ours"}, out=root / "run")


def test_a_brief_flash_is_found_drawn_and_shown(strobing):
    page = hifibench.report(strobing.folder, format="html")
    _, steady, flash = section(page, "clips").split("<h3>")
    assert steady.startswith("a<") and "worst mean by Flicker" in steady
    assert flash.startswith("b<") and "at frame 9." in flash and "1 of 14 frames" in flash
    flicker, identity = re.findall(r'class="line" d="([^"]+)', flash)
    heights = {int(x): 100 - float(y) for x, y in re.findall(r"(\d+),([\d.]+)", flicker)}
    values = strobing.samples["flicker"][14:].reset_index(drop=True).dropna()
    assert heights == pytest.approx((100 * values / values.max()).to_dict(), abs=0.1)
    assert flicker.count("M") == identity.count("M") == 2  # broken at the missing frame
    lift = greys(flash, "swapped frame") - greys(flash, "target frame")
    assert lift == pytest.approx([0, 0, 0, 30, 20, 10, 0], abs=2)


def test_tables_of_clips_speak_of_clips_and_frames(strobing):
    text = hifibench.report(strobing)
    assert "28 frames of 2 clips" in text and "27 of 28 frames" in text and "28 pairs" not in text


def test_results_that_have_moved_are_found_again(strobing, tmp_path, monkeypatch):
    page = section(hifibench.report(strobing.folder, format="html"), "clips")
    monkeypatch.setenv("HIFIBENCH_CACHE", str(tmp_path / "empty"))
    moved = (old := strobing.folder.with_name("ours")).rename(tmp_path / "elsewhere")
    try:
        lost = hifibench.report(strobing.folder, format="html")
        found = hifibench.report(strobing.folder, format="html", methods={"ours": moved})
    finally:
        moved.rename(old)
    assert "swapped frame" not in lost and "not at hand" in lost
    assert section(found, "clips") == page


def test_without_faces_the_curves_remain(strobing):
    page = hifibench.report(strobing, format="html", faces=False)
    assert 'class="line"' in page and "image/jpeg" not in page


def test_every_method_is_shown_on_the_same_pairs(varied):
    page = section(hifibench.report(varied.folder, format="html"), "methods")
    _, drawn, disputed = html.unescape(page).split("<figure")
    assert "at random with seed 0" in drawn and "most disputed" in disputed
    samples = varied.samples.query("method != 'floor'")
    values = samples.pivot(index="pair_id", columns="method", values="id_similarity").dropna()
    ranges = values.max(axis=1) - values.min(axis=1)
    assert re.findall("<small>(.*?)<", disputed) == ranges.nlargest(6).index.tolist()
    shown = samples[samples["pair_id"].isin(re.findall("<small>(.*?)<", drawn))]
    assert drawn.count(">missing<") == (shown["status"] == "missing").sum() > 0
    assert drawn.count("<img") == 6 * 6 - drawn.count(">missing<")


def test_runs_of_one_method_give_the_view_when_merged(good, blurred):
    assert not section(hifibench.report(good, format="html"), "methods")
    merged = section(hifibench.report(good, blurred, format="html"), "methods")
    assert merged.split("<figure")[1].count("<img") == 6 * 4


@pytest.mark.parametrize("folder", ["run-1", "run-2"])
def test_earlier_run_folders_render_without_the_views(folder):
    page = hifibench.report(Path(__file__).parents[1] / "engine/formats" / folder, format="html")
    assert "<table>" in page and not section(page, "methods") and not section(page, "clips")
