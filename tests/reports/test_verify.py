"""A co-author's run: edits are refused, and `verify` computes it again."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import labelled
from support.cli import hifibench as cli
from support.clips import clip_protocol, swaying
from support.faces import folder_protocol, frame_of, pixels_of, save, write_video

import hifibench
from hifibench.engine.revisit import revisit
from hifibench.results import folder as run_folders

FORMATS = Path(__file__).parents[1] / "engine/formats"


@pytest.fixture(scope="module")
def made(people, tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    shutil.copytree(people, root / "data")
    for n in range(6):
        save(root / f"ours/p{n:02d}_p{(n + 1) % 6:02d}.png", frame_of((n + 1) % 6, 1))
    protocol = folder_protocol(root / "data", methods={"warp": "warp", "floor": "copy-target"})
    hifibench.run(protocol, methods={"ours": root / "ours"}, out=root / "run")
    return root


@pytest.fixture
def project(made, tmp_path, empty_cache):
    """As it arrives on another machine."""
    return shutil.copytree(made, tmp_path / "theirs")


def test_every_command_refuses_an_edited_table(project, made):
    run, file = project / "run", project / "run/summary.parquet"
    pd.read_parquet(file).assign(value=99.0).to_parquet(file)
    for command in ("report", run), ("compare", run), ("gate", made / "run", "--baseline", run):
        assert "summary.parquet has been edited" in cli(*command, status=2).err
    assert "does not hold" in cli("verify", run, status=1).out


@pytest.mark.parametrize("old", sorted(FORMATS.iterdir()), ids=lambda path: path.name)
def test_folders_of_every_format_hold(old):
    assert hifibench.verify(old, sample=0).holds


def test_an_edit_to_a_folder_without_digests_is_found(tmp_path):
    run = shutil.copytree(FORMATS / "run-1", tmp_path / "run")
    summary = pd.read_parquet(run / "summary.parquet")
    summary.loc[0, "value"] += 1
    summary.to_parquet(run / "summary.parquet")
    cli("report", run)
    assert "but its samples give" in cli("verify", run, "--sample", 0, status=1).out


@pytest.mark.parametrize(
    "edit",
    [
        lambda record: record["columns"]["smd2"].update(higher_is_better=False),
        lambda record: record["methods"]["warp"].update(control=True),
        lambda record: record["protocol"].update(min_coverage=0),
        lambda record: record["notes"].append("Trained on other people."),
    ],
)
def test_an_edited_record_does_not_hold(project, edit):
    file = project / "run/run.json"
    file.write_text(json.dumps(record := json.loads(file.read_text())), "utf-8-sig")
    assert hifibench.verify(file.parent, sample=0).holds  # its layout is free
    edit(record)
    file.write_text(json.dumps(record))
    assert "run.json has been edited" in cli("verify", file.parent, "--sample", 0, status=1).out


def test_a_blanked_figure_is_found(tmp_path):
    run = shutil.copytree(FORMATS / "run-1", tmp_path / "run")
    summary = pd.read_parquet(run / "summary.parquet")
    summary.loc[0, "value"] = np.nan
    summary.to_parquet(run / "summary.parquet")
    assert "neither a figure nor a reason" in cli("verify", run, "--sample", 0, status=1).out


def test_the_sample_reaches_a_column_of_a_small_split(made, tmp_path):
    files = [made / f"data/p{n:02d}.png" for n in range(6)]
    table = {"pair_id": [*"abcdef"], "source": files, "target": files[::-1], "group": [*"abcdef"]}
    pd.DataFrame(table).assign(split=["test"] + ["train"] * 5).to_csv(
        tmp_path / "p.csv", index=False
    )
    protocol = {
        "dataset": {"kind": "pairs", "table": tmp_path / "p.csv"},
        "methods": {"floor": {"kind": "copy-target"}},
        "metrics": {"all": {"kind": "smd2"}, "few": {"kind": "smd2", "split": "test"}},
    }
    run = hifibench.run(folder_protocol(made / "data") | protocol)
    samples, summary = run.samples.assign(few=run.samples["few"] * 2), run.summary.copy()
    summary.loc[summary["metric"] == "few", "value"] *= 2
    run_folders.save(replace(run, samples=samples, summary=summary), tmp_path / "run")
    (failure,) = hifibench.verify(tmp_path / "run", sample=1).failures
    assert failure.startswith("few of floor: 1 of")


def test_the_interval_of_a_labelled_set_s_videos_is_checked(tmp_path):
    scores = labelled.scores_for(labelled.celeb_df(tmp_path / "set"))
    table = labelled.score_table(tmp_path / "scores.csv", scores)
    protocol = labelled.protocol_of({"kind": "celeb-df", "root": tmp_path / "set"}, {"d": table})
    run = hifibench.run(protocol, out=tmp_path / "run")
    assert "on 78 of 78 items" in cli("verify", run.folder, "--all").out
    run_folders.save(replace(run, summary=run.summary.assign(ci_low=75.0)), run.folder)
    assert "its interval is not" in cli("verify", run.folder, "--sample", 0, status=1).out


def test_a_moved_project_is_computed_again(project):
    assert "on 2 of 6 pairs" in cli("verify", project / "run", "--sample", 2).out
    for name in ("data", "ours"):
        (project / name).rename(project / f"moved-{name}")
    assert "Nothing was computed again" in cli("verify", project / "run").out
    moved = "--data", project / "moved-data", "--method", f"ours={project / 'moved-ours'}"
    assert "on 6 of 6 pairs" in cli("verify", project / "run", *moved, "--all").out


def test_a_forgery_that_is_consistent_fails_against_the_data(project):
    run = hifibench.load(project / "run")
    samples, summary = run.samples.copy(), run.summary.copy()
    samples.loc[samples["method"] == "ours", "smd2"] *= 1.01
    summary.loc[(summary["method"] == "ours") & (summary["metric"] == "smd2"), "value"] *= 1.01
    record = json.loads((project / "run/run.json").read_text())
    run_folders.save(replace(run, samples=samples, summary=summary), project / "run")
    digests = json.loads((project / "run/run.json").read_text())["digests"]
    digests["run.json"] = record["digests"]["run.json"]
    (project / "run/run.json").write_text(json.dumps(record | {"digests": digests}))
    assert hifibench.verify(project / "run", sample=0).holds
    (failure,) = hifibench.verify(project / "run", sample=2).failures
    assert failure.startswith("smd2 of ours")


@pytest.mark.parametrize(
    ("file", "cause"), [("data/p01.png", "data"), ("ours/p00_p01.png", "results")]
)
def test_other_files_do_not_hold(project, file, cause):
    save(project / file, frame_of(9))
    assert f"FAIL: the {cause}" in cli("verify", project / "run", status=1).out


def test_the_scored_pictures_can_be_had_again(made):
    run = hifibench.load(made / "run")
    (pair,) = revisit(run, None, {}).pictures(["p02_p03"], ["floor", "ours", "warp"])
    assert np.array_equal(pair.swaps["ours"], pixels_of(made / "ours/p02_p03.png"))
    assert np.array_equal(pair.swaps["floor"], frame_of(2)) and pair.swaps["warp"] is not None
    assert np.array_equal(pair.source.pixels, frame_of(3))


def test_shifted_frames_are_shown_as_they_were_matched(tmp_path):
    target = write_video(tmp_path / "a.mp4", clip := swaying(0, 12))
    write_video(tmp_path / "ours/a.mp4", clip[[0, 0, 0, *range(12)]])
    run = hifibench.run(clip_protocol(tmp_path, [target]), methods={"m": tmp_path / "ours"})
    (pair,) = revisit(run, None, {}).pictures(["a_0006"], ["m"])
    assert np.abs(clip.astype(int) - pair.swaps["m"]).mean(axis=(1, 2, 3)).argmin() == 6
