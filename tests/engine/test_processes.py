"""Video decoders work wherever a run does, and never outlive it."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support.faces import LIGHT_METRICS

import hifibench
from hifibench.media.decoders import Decoders
from hifibench.media.frames import Frame, MediaFile

PROTOCOL = {"dataset": {"kind": "ffpp", "frames": 2}, "metrics": {"smd2": {"kind": "smd2"}}}
SCRIPT = """
import sys, time, hifibench
print("started", flush=True)

def swap(source, target):
    print("working", flush=True)
    time.sleep(float(sys.argv[2]))
    return target

print(hifibench.run({protocol}, data=sys.argv[1], methods={{"m": swap}}).summary.n_scored[0])
"""


def start(tree, folder, pause):
    (folder / "unguarded.py").write_text(SCRIPT.format(protocol=PROTOCOL))
    return subprocess.Popen(
        [sys.executable, folder / "unguarded.py", tree, str(pause)],
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def test_a_script_needs_no_main_guard(tree, tmp_path):
    assert start(tree, tmp_path, 0).communicate()[0].split() == ["started", *["working"] * 8, "8"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_behind_and_no_memory_is_shared(tree, tmp_path, ending):
    run = start(tree, tmp_path, 60)
    assert [run.stdout.readline() for _ in range(2)] == ["started\n", "working\n"]
    decoders = (parent := psutil.Process(run.pid)).children(recursive=True)
    assert decoders
    maps = [Path(f"/proc/{p.pid}/maps").read_text() for p in (parent, *decoders)]
    assert not re.search(r"/dev/shm/(?!sem\.)", "".join(maps))  # tqdm has a semaphore there
    os.killpg(run.pid, ending)
    assert run.wait(20) != 0
    deadline = time.monotonic() + 20
    while any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in decoders):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_decoder_that_dies_ends_the_run_with_the_files_name(tree):
    file = MediaFile(next(tree.rglob("000.mp4")))
    with Decoders() as decoders, pytest.raises(OSError, match=r"000\.mp4, frame \d+ has died"):
        for _ in decoders.read([Frame(file, index) for index in range(40)]):
            for child in psutil.Process().children():
                with suppress(psutil.NoSuchProcess):  # it was killed at the frame before
                    if "hifibench.media.decoders" in child.cmdline():
                        child.kill()


def test_a_split_limits_the_work_and_not_the_figures(tree, empty_cache):
    metrics = {
        "all": LIGHT_METRICS["similarity"],
        "test": LIGHT_METRICS["similarity"] | {"split": "test"},
    }
    protocol = PROTOCOL | {
        "metrics": metrics,
        "methods": {"m": {"kind": "ffpp-fakes", "folder": "Deepfakes"}},
    }
    part, whole = (
        hifibench.run(protocol, data=tree, only=only, cache=False) for only in (["test"], [])
    )
    assert (part.record.computed, whole.record.computed) == (
        {"faces": 8, "dlib": 8},
        {"faces": 16, "dlib": 16},
    )
    assert part.summary.iloc[0].equals(whole.summary.iloc[1])
    assert not any("excluded" in note for note in part.record.notes)
