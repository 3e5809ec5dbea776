"""A run folder can be passed on: it holds no face and no path of the machine."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support.cli import hifibench as cli
from support.faces import frame_of, people_folder, save, video_of, write_csv, write_video

import hifibench

FORMATS = Path(__file__).parent / "formats"
METRICS = {"smd2": {"kind": "smd2"}}
JPEG = b"\xff\xd8\xff"


def project(root):
    """Three people and a frame without a face; swaps that are enlarged, broken and missing."""
    people_folder(root / "my data", 4)
    save(root / "my data/p04.png", frame_of(0) * 0)
    save(root / "swaps/p00_p01.png", frame_of(1).repeat(2, 0).repeat(2, 1))
    (root / "swaps/p01_p02.png").write_bytes(b"not an image")
    return {
        "dataset": {"kind": "folder", "root": root / "my data"},
        "methods": {"ours": {"kind": "files", "path": root / "swaps"}},
        "metrics": METRICS,
    }


def cells(folder):
    tables = [pd.read_parquet(file) for file in folder.glob("*.parquet")]
    return [cell for table in tables for cell in table.to_numpy(object).ravel()]


def text_of(folder):
    words = [cell for cell in cells(folder) if isinstance(cell, str)]
    return "\n".join([(folder / "run.json").read_text(encoding="utf-8"), *words])


def has_faces(folder):
    return any(isinstance(cell, bytes) and cell.startswith(JPEG) for cell in cells(folder))


def shown(run, **options):
    """The report's pictures, as their roles and content."""
    page = hifibench.report(run, format="html", **options)
    return re.findall(r'alt="(\w+)" src="data:image/jpeg;base64,([^"]+)', page)


@pytest.fixture
def forget(tmp_path, monkeypatch):
    """Call it to go on without the cache."""
    return lambda: monkeypatch.setenv("HIFIBENCH_CACHE", str(tmp_path / "another cache"))


def test_paths_lead_from_the_folder(tmp_path, forget):
    run = tmp_path / "old/runs/a"
    results = hifibench.run(project(tmp_path / "old"), out=run)
    assert str(tmp_path) not in text_of(run)
    assert pd.read_parquet(run / "pairs.parquet").at[0, "target"] == "../../my data/p00.png"
    reasons = hifibench.load(run).details["reason"]
    assert reasons[1].startswith("../../swaps/p01_p02.png: ")
    assert reasons[4].startswith("../../my data/p04.png: no face")
    copy = shutil.copytree(run, tmp_path / "copy")
    pd.testing.assert_frame_equal(hifibench.load(copy).pairs, results.pairs)
    (tmp_path / "old").rename(tmp_path / "new")
    for _ in range(2):
        moved = hifibench.load(tmp_path / "new/runs/a")
        assert moved.pairs.at[0, "target"] == str(tmp_path / "new/my data/p00.png")
        forget()


@pytest.mark.parametrize("place", ["home/someone else", "scratch/alice", "scratch/alice-2/work"])
def test_no_path_names_a_user(tmp_path, monkeypatch, forget, place):
    monkeypatch.setenv("LOGNAME", "alice")
    results = hifibench.run(project(tmp_path / place), out=(run := tmp_path / "run"))
    assert not re.search("alice|someone|home|scratch", text_of(run))
    assert pd.read_parquet(run / "pairs.parquet").at[0, "target"] == "…/my data/p00.png"
    pd.testing.assert_frame_equal(hifibench.load(run).pairs, results.pairs)
    forget()
    assert hifibench.load(run).pairs.at[0, "target"] == "…/my data/p00.png"


def test_a_pair_table_cannot_bring_paths_in(tmp_path):
    files = [save(tmp_path / f"home/user{n}/faces/a.png", frame_of(n)) for n in range(3)]
    rows = [
        {"pair_id": n, "target": files[n], "source": files[n - 1], "mask": f"{files[n]}.mask"}
        for n in range(3)
    ]
    (tmp_path / "lists").mkdir()
    dataset = {"kind": "pairs", "table": write_csv(tmp_path / "lists/pairs.csv", rows)}
    protocol = {"dataset": dataset, "metrics": METRICS, "methods": {"m": "copy-target"}}
    hifibench.run(protocol, out=tmp_path / "run")
    assert not re.search(r"home|user\d", text_of(tmp_path / "run"))
    written = pd.read_parquet(tmp_path / "run/pairs.parquet")
    assert set(written[["target", "group", "target_identity", "mask"]].nunique()) == {3}
    assert hifibench.load(tmp_path / "run").pairs["target"].tolist() == list(map(str, files))


@pytest.mark.parametrize("place", ["near", "home/someone"])
def test_a_baseline_holds_no_path(people, tmp_path, place):
    dataset = {"kind": "folder", "root": shutil.copytree(people, tmp_path / place / "faces")}
    protocol = {"dataset": dataset, "metrics": METRICS, "methods": {"m": "warp"}}
    hifibench.run(protocol, out=tmp_path / "run")
    cli("baseline", tmp_path / "run", "--out", tmp_path / "baseline.json")
    assert "root" not in json.loads((tmp_path / "baseline.json").read_text())["dataset"]


def test_faces_enter_the_folder_only_on_request(tmp_path, forget):
    protocol = project(tmp_path / "project")
    for setting in None, True, False:
        changes = {} if setting is None else {"thumbnails": setting}
        hifibench.run(protocol, set=changes, out=tmp_path / str(setting))
        assert has_faces(tmp_path / str(setting)) == bool(setting)
    shutil.rmtree(tmp_path / "project")
    pictures = shown(tmp_path / "None")
    assert [role for role, _ in pictures] == ["source", "target", "swap", *["source", "target"] * 2]
    assert "p00_p01" not in hifibench.report(tmp_path / "False", format="html")
    assert "shows faces" in cli("report", tmp_path / "None", "--out", tmp_path / "a.html").err
    forget()
    assert shown(tmp_path / "True") == pictures
    assert shown(tmp_path / "None") == []
    assert "p02_p03: <b>missing" in hifibench.report(tmp_path / "None", format="html")


@pytest.mark.parametrize("changes", [{}, {"equalise": 30}])
def test_without_the_cache_pictures_come_from_the_data(tmp_path, forget, changes):
    hifibench.run(project(tmp_path), set=changes, out=(run := tmp_path / "run"))
    pictures = shown(run)
    forget()
    assert shown(run) == pictures != []
    save(tmp_path / "my data/p00.png", frame_of(5))
    save(tmp_path / "swaps/p00_p01.png", frame_of(5))
    assert shown(run) == [pictures[0], *pictures[3:]]


def test_pictures_come_from_videos_and_zips_and_moved_data(tmp_path, forget):
    for person in range(2):
        write_video(tmp_path / f"data/clips/{person}.mp4", video_of(person, 8))
    row = {"pair_id": "a", "source": "clips/0.mp4", "target": "clips/1.mp4"}
    table = write_csv(tmp_path / "data/pairs.csv", [row | {"source_frame": 2, "target_frame": 6}])
    swap = video_of(1, 8)[6]
    swap[70:150, 90:160] //= 2
    save(tmp_path / "swaps/a.png", swap)
    archive = shutil.make_archive(tmp_path / "swaps", "zip", tmp_path / "swaps")
    protocol = {"dataset": {"kind": "pairs", "table": table}, "metrics": METRICS}
    hifibench.run(protocol, methods={"m": archive}, out=(run := tmp_path / "run"))
    pictures = shown(run)
    forget()
    moved = (tmp_path / "data").rename(tmp_path / "moved")
    assert shown(run) == pictures[2:] != []
    assert shown(run, data=moved) == pictures
    assert "not a folder" in cli("report", run, "--data", tmp_path / "data", status=2).err


def test_format_1_keeps_its_examples(tmp_path, forget):
    folder = shutil.copytree(FORMATS / "run-1", tmp_path / "run")
    picture = save(tmp_path / "face.jpg", frame_of(0)).read_bytes()
    example = {"method": "warp", "pair_id": "s01_s02", "example": "best", "metric": "id_similarity"}
    faces = {"source": picture, "target": picture, "swap": None}
    pd.DataFrame([example | faces]).to_parquet(folder / "thumbnails.parquet")
    forget()
    assert [role for role, _ in shown(folder)] == ["source", "target"]
    results = hifibench.load(folder)
    assert results.summary["defect"].isna().all()
    assert results.sweeps["defect"].isna().all()


def test_format_2_lists_its_examples_without_holding_them(forget):
    forget()
    folder = FORMATS / "run-2"
    assert hifibench.load(folder).record.format == 2
    assert not has_faces(folder)
    assert "Best by ID similarity" in hifibench.report(folder, format="html")
