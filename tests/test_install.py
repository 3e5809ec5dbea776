"""The package works outside the checkout, and another package can extend it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hifibench

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(requirement, target):
    """Into a folder that comes first on the path. Returns the environment that has it so."""
    run(
        "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", target, requirement
    )
    return {**os.environ, "PYTHONPATH": str(target)}


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_installed_copy(tmp_path, source):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run(["git", "clone", "--quiet", ROOT, tmp_path / "clone"], check=True)
        run("-m", "build", "--no-isolation", "--outdir", tmp_path, tmp_path / "clone")
        (requirement,) = tmp_path.glob("*.whl")
    environment = install(requirement, site := tmp_path / "site")
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"bin", "hifibench"}
    for folder in ("hifibench", "baselines", "detectors", "protocols", "reports"):
        tracked = subprocess.check_output(
            ["git", "ls-tree", "-r", "--name-only", "HEAD"], cwd=ROOT / folder, text=True
        )
        home = site / "hifibench" / folder.removeprefix("hifibench")
        assert [name for name in tracked.split() if not (home / name).exists()] == []
    where = "import hifibench.baselines.warp as w; print(w.__file__)"
    assert run("-c", where, env=environment).startswith(str(site))
    assert "copy-target" in run("-m", "hifibench", "run", "demo", env=environment, cwd=tmp_path)


def test_the_plug_ins_of_the_manual(people, tmp_path):
    manual = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    manual = manual.partition("## A trainer")[0]  # that example is only a sketch
    (package := tmp_path / "package").mkdir()
    files = {
        "python": package / "myplugins.py",
        "toml": package / "pyproject.toml",
        "yaml": tmp_path / "mine.yaml",
    }
    for language, path in files.items():
        path.write_text(
            "\n".join(re.findall(f"```{language}\n(.*?)```", manual, re.S)), encoding="utf-8"
        )
    environment = install(package, tmp_path / "site")
    run(
        "-m",
        "hifibench",
        "run",
        tmp_path / "mine.yaml",
        "--data",
        people,
        env=environment,
        cwd=tmp_path,
    )
    results = hifibench.load(tmp_path / "runs/mine")
    assert results.value("copy-target", "colour") == 0
    assert 0 < results.value("blend", "colour") < results.value("copy-source", "colour")
