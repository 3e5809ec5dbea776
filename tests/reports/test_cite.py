import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pytest
from support.cli import hifibench
from support.faces import write_csv
from support.labelled import celeb_df
from support.simulated import simulated_run

from hifibench import run
from hifibench.citations import catalogue, cite

TESTS = Path(__file__).parents[1]
DEMO = TESTS / "engine/formats/run-2"
FAMILIES = ("datasets", "finders", "networks", "metrics", "methods", "generators")


def keys(text):
    return re.findall(r"@\w+\{(\w+),", text)


def test_every_built_in_part_has_entries_or_says_that_it_has_none():
    points = tomllib.loads((TESTS.parent / "pyproject.toml").read_text())["project"]["entry-points"]
    for family in FAMILIES:
        assert not points[f"hifibench.{family}"].keys() - catalogue()[family].keys()
    given = [own for family in FAMILIES for own in catalogue()[family].values()]
    cited = {key for own in given if own not in ("none", "yours") for key in own}
    assert cited == catalogue()["entries"].keys()


@pytest.mark.parametrize("folder", ["run-1", "run-2"])
def test_a_run_cites_what_it_used_once(folder):
    text = hifibench("cite", DEMO.with_name(folder), DEMO).out
    assert keys(text) == ["samaria1994orl", "zhang2016mtcnn", "king2009dlib", "li2021faceinpainter"]


def test_a_labelled_run_cites_the_sets_that_it_found(tmp_path):
    truth = celeb_df(tmp_path / "data")
    rows = [{"path": name, "score": n} for n, (name, *_) in enumerate(truth)]
    protocol = {
        "dataset": {"kind": "cross-dataset", "root": tmp_path / "data"},
        "networks": {"mine": {"kind": "scores", "files": write_csv(tmp_path / "s.csv", rows)}},
        "metrics": {"auc": {"kind": "auc", "network": "mine"}},
    }
    text = cite(run(protocol))
    assert keys(text) == ["li2020celebdf"] and "mine (scores): you supplied it" in text


def test_a_bibliography_is_never_overwritten(tmp_path):
    for _ in range(2):
        hifibench("cite", DEMO, "--out", bibliography := tmp_path / "refs.bib")
    bibliography.write_text(mine := bibliography.read_text() + "@misc{mine, title={Mine}}")
    assert "would be lost" in hifibench("cite", DEMO, "--out", bibliography, status=2).err
    assert bibliography.read_text() == mine


def test_plug_ins_are_named_and_bibtex_reads_everything(tmp_path):
    metrics = {"pose": {"kind": "pose_error", "network": "my@net{\n"}}
    text = cite(simulated_run({"ours": {"pose": np.ones(4)}}, metrics, 4, 1))
    assert r"% No entry for the network my at net{\n: " in text
    if not (shutil.which("bibtex") and shutil.which("pdflatex")):
        pytest.skip("needs bibtex and pdflatex on PATH")
    entries = catalogue()["entries"]
    rest = [entry for key, entry in entries.items() if key not in keys(text)]
    (tmp_path / "refs.bib").write_text("".join([text, *rest]), encoding="ascii")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\begin{document}\nocite{*}"
        r"\bibliographystyle{plain}\bibliography{refs}\end{document}"
    )
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    for command in latex, ["bibtex", "paper"], latex:
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert "Warning" not in (tmp_path / "paper.blg").read_text()
    assert (tmp_path / "paper.bbl").read_text().count(r"\bibitem") == len(entries)
