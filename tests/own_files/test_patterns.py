"""Results under the user's own names."""

import shlex
import shutil

import numpy as np
import pytest
from support.cli import hifibench as cli
from support.faces import frame_of, save, video_of, write_csv, write_video

import hifibench

SHARPNESS = {"smd2": {"kind": "smd2"}}


def result_of(target):
    """Each pair's result differs, so that a file given to another pair shows."""
    pixels = frame_of(target)
    pixels[80:120, 110:160] -= pixels[80:120, 110:160] // 8
    return pixels


def write_results(folder, name, sources=(1, 2, 3, 4, 5, 0)):
    for target, source in enumerate(sources):
        names = {"source": f"p{source:02d}", "target": f"p{target:02d}"}
        save(folder / f"{name.format(**names)}.png", result_of(target))
    return folder


def score(dataset, path, **settings):
    methods = {"ours": {"kind": "files", "path": path, **settings}}
    return hifibench.run({"dataset": dataset, "metrics": SHARPNESS}, methods=methods).samples


def refusal(*arguments, **settings):
    with pytest.raises(hifibench.InputError) as error:
        score(*arguments, **settings)
    return str(error.value)


@pytest.fixture
def folder(people):
    return {"kind": "folder", "root": people}


@pytest.mark.parametrize(
    "pattern", ["src{source}_tgt{target}", "{source}/{target}", "{target}: it's #{source}"]
)
def test_the_printed_setting_gives_the_figures_of_the_usual_names(folder, tmp_path, pattern):
    expected = score(folder, write_results(tmp_path / "usual", "{target}_{source}"))
    write_results(tmp_path / "own" / "epoch 3", pattern)
    archive = shutil.make_archive(tmp_path / "own", "zip", tmp_path / "own")
    protocol = tmp_path / "p.yaml"
    protocol.write_text("dataset: folder\nmetrics: {smd2: smd2}\n")
    command = "run", protocol, "--data", folder["root"], "--method", f"ours={archive}"
    error = cli(*command, "--out", tmp_path / "run", status=2).err
    settings = [line for line in error.splitlines() if line.startswith("--set")]
    assert len(settings) == 1 and "fits 6 of the 6 pairs" in error
    cli(*command, *shlex.split(settings[0]), "--out", tmp_path / "run")
    assert hifibench.load(tmp_path / "run").samples.equals(expected)


def test_no_guess_is_made_where_source_and_target_could_be_exchanged(folder, tmp_path):
    write_results(tmp_path, "a{source}-b{target}", sources=(4, 3, 5, 1, 0, 2))
    message = refusal(folder | {"pairing": "reverse"}, tmp_path)
    assert "cannot tell" in message
    assert "=a{source}-b{target}'" in message and "=a{target}-b{source}'" in message


def test_the_pattern_is_found_among_many_files_of_other_pairs(folder, tmp_path):
    for target in range(100):
        (tmp_path / f"from-p{(target + 1) % 100:02d}-onto-p{target:02d}.png").touch()
    message = refusal(folder | {"count": 3}, tmp_path)
    assert message.endswith("pairs:\n--set 'methods.ours.pattern=from-{source}-onto-{target}'")


def test_a_file_for_several_pairs_or_several_files_for_a_pair_are_refused(folder, tmp_path):
    write_results(tmp_path / "first", "{target}")
    assert "is ambiguous" in refusal(folder | {"partners": 2}, tmp_path, pattern="{target}")
    write_results(tmp_path / "second", "{target}")
    assert "several files claim" in refusal(folder, tmp_path, pattern="{target}")
    assert set(score(folder, tmp_path, pattern="second/{target}")["status"]) == {"ok"}


def test_merged_identities_keep_their_own_names(folder, tmp_path):
    table = write_csv(tmp_path / "same.csv", [{"identity": "p03", "same_as": "p00"}])
    results = write_results(tmp_path / "own", "{source}/{target}")
    samples = score(folder | {"duplicates": table}, results, pattern="{source}/{target}")
    assert set(samples["status"]) == {"ok"}


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{src}_{target}", "unknown field 'src'"),
        ("{target}.png", "leave out .png"),
        ({"target": "x"}, "quote"),
        ("{target}/{frame}", "have no {frame}"),
    ],
)
def test_bad_patterns(folder, tmp_path, pattern, cause):
    assert cause in refusal(folder, write_results(tmp_path, "{target}"), pattern=pattern)


def test_clips_as_videos_and_as_numbered_frames(tmp_path):
    frames = video_of(0, 3)
    write_video(tmp_path / "target.mp4", frames)
    save(tmp_path / "source.png", frame_of(1))
    people = {"source_identity": "bob", "target_identity": "ann"}
    row = {"pair_id": "c", "source": "source.png", "target": "target.mp4", **people}
    dataset = {"kind": "pairs", "table": write_csv(tmp_path / "pairs.csv", [row])}
    for number, frame in enumerate(frames):
        save(tmp_path / "usual" / "c" / f"{number}.png", frame)
        save(tmp_path / "frames" / "bob2ann" / f"f{number + 1:05d}_v2.png", frame)
    write_video(tmp_path / "videos" / "bob2ann.mp4", frames)

    expected, pattern = score(dataset, tmp_path / "usual"), "{source}2{target}/f{frame}_v2"
    assert score(dataset, tmp_path / "frames", pattern=pattern).equals(expected)
    assert pattern in refusal(dataset, tmp_path / "frames")
    videos = score(dataset, tmp_path / "videos", pattern="{source}2{target}")
    assert np.allclose(videos["smd2"], expected["smd2"], rtol=0.3)
    save(tmp_path / "frames" / "bob2ann" / "f00004_v2.png", frames[0])
    assert "4 frames for a clip of 3" in refusal(dataset, tmp_path / "frames", pattern=pattern)


@pytest.mark.parametrize("method", ["step-*={}/*", "step-*={}/g*.pth", "ours={}/g100.pth"])
def test_pytorch_weights_are_named_as_the_cause(tmp_path, method):
    (tmp_path / "g100.pth").write_bytes(b"weights")
    error = cli("run", "demo", "--method", method.format(tmp_path), status=2).err
    assert "PyTorch weights (g100.pth)" in error
