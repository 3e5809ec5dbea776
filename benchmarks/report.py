"""Time `report`, `compare` and `gate` on 100,000 simulated pairs × 5 methods × 15 columns.

    python benchmarks/report.py [FOLDER]

Every method lacks a few pairs, which is the slower case. A FOLDER keeps the run for next time.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from hifibench.results.folder import save

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.simulated import FFPP_METRICS, correlated, simulated_run

GROUPS, FRAMES, METHODS = 5000, 20, 5


def make_run(folder: Path) -> None:
    random, methods = np.random.default_rng(0), {}
    for index in range(METHODS):
        values = {
            name: (2 + 0.3 * correlated(random, GROUPS, FRAMES) + 0.02 * index).clip(0)
            for name, metric in FFPP_METRICS.items()
            if metric["kind"] not in ("frechet", "overall")
        }
        values["id"] = 100.0 * (values["id"] > 1.3)
        lost = random.random(GROUPS * FRAMES) < 0.002
        methods[f"method {chr(65 + index)}"] = values | {"fid": 10.0 + index, "lost": lost}
    save(simulated_run(methods, FFPP_METRICS, GROUPS, FRAMES, dataset="ffpp"), folder)


def timed(*arguments: str | Path) -> str:
    before, start = os.times(), time.perf_counter()
    command = [sys.executable, "-m", "hifibench", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    after, wall = os.times(), time.perf_counter() - start
    cpu = sum(after[2:4]) - sum(before[2:4])
    return f"{wall:5.1f} s wall, {cpu:5.1f} s CPU"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(sys.argv[1] if len(sys.argv) > 1 else scratch) / "run"
        if not run.exists():
            make_run(run)
        for name in ("report.html", "report.pdf", "report.tex"):
            print(f"{name:12}", timed("report", run, "--out", run.parent / name), flush=True)
        print(f"{'compare':12}", timed("compare", run), flush=True)
        print(f"{'gate':12}", timed("gate", run, "--baseline", run))


if __name__ == "__main__":
    main()
