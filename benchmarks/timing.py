"""Timing whole commands."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Timed:
    seconds: float
    cpu_seconds: float
    gigabytes: float  # peak resident memory
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.1f} s of CPU, {self.gigabytes:.2f} GB)"


def python(*arguments: object) -> Timed:
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            raise SystemExit(f"failed: {arguments}")
        output.seek(0)
        return Timed(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6, output.read())


def command(*arguments: object) -> Timed:
    return python("-m", "hifibench", *arguments)


def without_features(*arguments: object) -> Timed:
    """A command, once the cache holds nothing but exported graphs."""
    for tables in Path(os.environ["HIFIBENCH_CACHE"]).glob("tables/*"):
        if tables.name != "graphs":
            shutil.rmtree(tables)
    return command(*arguments)


def median(runs: Sequence[Timed]) -> Timed:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
