"""After any fault, the same command again ends with the unbroken run's numbers."""

import errno
import itertools
import json
import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
import yaml
from support.cli import hifibench as cli
from support.faces import folder_protocol, frame_of, save
from support.interrupted import assert_same, run_saving_often

import hifibench
from hifibench.baselines.warp import Warp, warp
from hifibench.results.folder import TABLES
from hifibench.results.folder import save as save_run

METHODS = {"warp": "warp", "floor": "copy-target"}
FORMATS = Path(__file__).parent / "formats"


@pytest.fixture(scope="module")
def job(people, tmp_path_factory):
    path = tmp_path_factory.mktemp("job") / "p.yaml"
    path.write_text(yaml.safe_dump(folder_protocol(str(people), methods=METHODS)))
    return path, hifibench.run(path)


@pytest.mark.parametrize("damage", ["flip", "cut", "empty"])
def test_damaged_shards_are_computed_again(job, tmp_path, empty_cache, damage):
    cli("run", job[0], "--out", tmp_path / "run")
    for file in empty_cache.glob("tables/*/*/*"):
        content = bytearray(file.read_bytes())
        content[len(content) * 6 // 10] ^= 0x40
        file.write_bytes({"flip": content, "cut": content[:-40], "empty": b""}[damage])
    assert "damaged" in cli("run", job[0], "--out", tmp_path / "run").err
    assert_same(tmp_path / "run", job[1])
    assert "Computed no features" in cli("run", job[0], "--out", tmp_path / "run").err


def test_info_and_prune(job, tmp_path, empty_cache):
    cli("run", job[0], "--out", tmp_path / "run")
    (empty_cache / "mine.txt").write_text("mine")
    assert "features" in cli("cache", "info").out
    assert "Deleted 0 files" in cli("cache", "prune").out
    cli("cache", "prune", "--days", 0)
    assert "features" not in cli("cache", "info").out
    assert (empty_cache / "mine.txt").exists()


def test_a_file_replaced_under_the_same_name_size_and_time(people, tmp_path):
    path = save(tmp_path / "p00_p01.bmp", frame_of(1))
    time.sleep(2.1)  # until its digest is remembered
    assert (
        hifibench.run(folder_protocol(people), methods={"m": tmp_path}).samples.at[0, "id"] == 100
    )
    before = path.stat()
    save(path, frame_of(0))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert hifibench.run(folder_protocol(people), methods={"m": tmp_path}).samples.at[0, "id"] == 0


@pytest.mark.parametrize("call", ["fsync", "replace", "rename"])
def test_a_save_that_fails_at_any_step_leaves_the_old_run_or_the_new(
    job, people, tmp_path, monkeypatch, call
):
    old, new = hifibench.run(job[0], only=["floor", "smd2"]), job[1]
    real, outcomes = getattr(os, call), set()
    for allowed in range(2 * len(TABLES) + 3):
        save_run(old, tmp_path)
        left = iter(range(allowed))

        def failing(*arguments, left=left):
            if next(left, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*arguments)

        with monkeypatch.context() as patch, suppress(OSError):
            patch.setattr(os, call, failing)
            save_run(new, tmp_path)
        whole = old if len(hifibench.load(tmp_path).record.methods) == 1 else new
        assert_same(tmp_path, whole)
        outcomes.add(whole is new)
    assert outcomes == {False, True}


@pytest.mark.parametrize("fault", ["replaced", "moved", "read error"])
def test_a_fault_between_hashing_and_reading_is_never_cached(
    people, tmp_path, empty_cache, monkeypatch, fault
):
    live = save(tmp_path / "live/p00_p01.png", frame_of(1))
    kept = shutil.copytree(live.parent, tmp_path / "kept")

    def failing(*_, **__):
        raise OSError(errno.EIO, "Input/output error")

    with (
        monkeypatch.context() as patch,
        pytest.raises((hifibench.InputError, OSError), match=r"changed during|Input/output"),
    ):
        faults = {
            "replaced": lambda: save(live, frame_of(0)),
            "moved": live.unlink,
            "read error": lambda: patch.setattr("PIL.Image.open", failing),
        }
        patch.setattr(Warp, "load", lambda *_: (faults[fault](), warp)[1])  # between the two
        hifibench.run(
            folder_protocol(people), methods={"first": {"kind": "warp"}, "m": live.parent}
        )
    assert hifibench.run(folder_protocol(people), methods={"m": kept}).samples.at[0, "id"] == 100


def test_a_full_disk_is_said_in_a_line(job, tmp_path, empty_cache, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        error = cli("run", job[0], "--out", tmp_path / "run", status=2).err
    assert "No space left on device" in error
    assert str(empty_cache) in error
    assert not [file for file in empty_cache.rglob("*") if file.is_file()]
    cli("run", job[0], "--out", tmp_path / "run")
    assert_same(tmp_path / "run", job[1])


def test_ctrl_c_keeps_the_finished_work(job, empty_cache, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    calls = iter(range(4))

    def interrupted(source, target):
        if next(calls, None) is None:
            signal.raise_signal(signal.SIGINT)
        return target

    with pytest.raises(KeyboardInterrupt):
        hifibench.run(job[0], methods={"m": interrupted})
    again = hifibench.run(job[0])
    assert again.record.computed["faces"] <= 6  # the swaps; the real frames are kept
    pd.testing.assert_frame_equal(again.samples, job[1].samples, atol=1e-3)


def test_ctrl_c_stops_the_commands_workers(job, tmp_path, empty_cache, monkeypatch, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    calls = itertools.count()

    def interrupting(source, target, seed):
        if next(calls) == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.5)
        return warp(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Warp, "load", lambda *_: interrupting)
        cli("run", job[0], "--workers", 2, "--out", tmp_path / "run", status=130)
    assert next(calls) <= 2
    assert not (tmp_path / "run").exists()
    assert "faces 12" not in cli("run", job[0], "--out", tmp_path / "run").err
    assert_same(tmp_path / "run", job[1])


@pytest.mark.slow
def test_two_runs_on_one_cache(job, tmp_path, empty_cache):
    runs = [
        subprocess.Popen(
            [sys.executable, "-m", "hifibench", "run", job[0], "--out", tmp_path / name]
        )
        for name in "ab"
    ]
    assert [run.wait() for run in runs] == [0, 0]
    for name in "ab":
        assert_same(tmp_path / name, job[1])


@pytest.mark.slow
def test_fifty_kills_in_a_row_lose_nothing(job, tmp_path, empty_cache):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch", "facenet_pytorch", "hifibench.api", "scipy.special"])

    def start():
        process = context.Process(
            target=run_saving_often, args=(job[0], tmp_path / "run", dict(os.environ))
        )
        process.start()
        return process

    def forget():
        for purpose in ("features", "tracks", "columns", "thumbnails"):
            shutil.rmtree(empty_cache / "tables" / purpose, ignore_errors=True)

    start().join()
    forget()
    began = time.monotonic()
    start().join()
    duration, chance, kills = time.monotonic() - began, random.Random(0), 0
    forget()
    while kills < 50:
        finished = set(empty_cache.glob("tables/*/*/[!.]*"))
        process = start()
        process.join(chance.uniform(0, duration))
        process.kill()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        assert finished <= set(empty_cache.glob("tables/*/*/[!.]*"))
        assert_same(tmp_path / "run", job[1])
        kills += process.exitcode != 0
        if process.exitcode == 0:
            forget()
    assert "damaged" not in cli("run", job[0], "--out", tmp_path / "run").err
    assert_same(tmp_path / "run", job[1])


@pytest.mark.parametrize("folder", sorted(FORMATS.glob("run-*")), ids=lambda folder: folder.name)
def test_run_folders_of_every_format_open(folder):
    results = hifibench.load(folder)
    assert results.value("copy-source", "id") == 100
    assert results.samples.shape[0] == len(results.pairs) * len(results.record.methods) == 36
    assert "ID retrieval" in cli("report", folder).out
    cli("gate", folder, "--baseline", folder)


def test_a_newer_format_is_refused_by_name_and_not_overwritten(job, tmp_path):
    folder = shutil.copytree(FORMATS / "run-1", tmp_path / "run")
    record = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps({**record, "format": 99}))
    assert "run format 99" in cli("report", folder, status=2).err
    assert "run format 99" in cli("run", job[0], "--out", folder, status=2).err
