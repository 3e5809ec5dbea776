"""Tables that go into a paper as they are: rows, columns, caption, label and width."""

import csv
import io
import re
import shutil
import subprocess

import numpy as np
import pytest
from support.cli import hifibench
from support.simulated import FFPP_METRICS, correlated, simulated_run

from hifibench import InputError, report
from hifibench.results.folder import save

MEANS = {"HifiFace": 1.0, "FaceShifter": 2.0, "SimSwap": 3.0, "copy-target": 0.5}


@pytest.fixture(scope="module")
def run():
    random = np.random.default_rng(0)
    methods = {
        name: {metric: mean + correlated(random, 20, 2) / 9 for metric in FFPP_METRICS}
        | {"id": 100.0 * (random.random(40) < 0.8), "fid": mean, "control": mean < 1}
        for name, mean in MEANS.items()
    }
    return simulated_run(methods, FFPP_METRICS, 20, 2, dataset="ffpp")


def sheet(run, **options):
    return list(csv.DictReader(io.StringIO(report(run, format="csv", **options))))


def test_rows_and_columns_come_in_order_and_are_ranked_as_shown(run):
    rows = sheet(run, rows=["SimSwap", "FaceShifter"], columns=["overall", "pose"])
    assert [name.split()[0] for name in rows[0]][:4] == ["Method", "Overall", "Pose", "Scored"]
    assert [row["Method"] for row in rows] == ["SimSwap", "FaceShifter"]
    assert [bool(re.search("Pose[^:]*: Best", row["Notes"])) for row in rows] == [False, True]
    assert float(rows[0]["Overall ↑"]) == run.value("SimSwap", "overall")


@pytest.mark.parametrize("format", ["terminal", "md", "latex", "html"])
def test_no_format_shows_what_is_left_out(run, format):
    text = report(run, format=format, rows="SimSwap", columns="shape", caption="Our own words")
    assert "Our own words" in text and "ringnet" in text
    assert not re.search("FaceShifter|hopenet|A control", text)


def test_a_papers_table_keeps_its_quoted_figures_under_their_headings(run):
    whole = sheet(run, table="hififace-1", quoted=True)
    rows = sheet(run, table="hififace-1", quoted=True, columns=["shape", "id"])
    names = list(rows[0])[:3]
    assert [name.split()[0].rstrip("↑↓") for name in names] == ["Method", "Shape", "ID"]
    assert [[r[n] for n in names] for r in rows] == [[r[n] for n in names] for r in whole]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": ["Simswap"]}, "did you mean 'SimSwap'"),
        ({"columns": ["pose", "pose"]}, "given twice"),
        ({"columns": ["fid"], "table": "hififace-1"}, "unknown column 'fid'"),
        ({"label": "a}\\input{b"}, "use letters"),
        ({"methods": {"theirs": "."}}, "unknown method 'theirs'"),
    ],
)
def test_wrong_choices_are_refused(run, options, message):
    with pytest.raises(InputError, match=message):
        report(run, **options)


def test_latex_is_one_float_that_fits_its_column_or_takes_both(run, tmp_path):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and pdftotext on PATH")
    save(run, tmp_path / "run")
    options = ["--caption", r"50% of a_b & \input{x}", "--label", "tab:main_1", "--column", "id"]
    hifibench("report", tmp_path / "run", *options, "--out", tmp_path / "main.tex")
    assert (tmp_path / "main.tex").read_text().endswith("\\end{table}\n")
    assert "We evaluate" in report(run, table="protocol", format="latex")
    tables = [
        report(run, format="latex", columns=list(FFPP_METRICS)[:count], intervals=intervals)
        for count in (2, 3, 4, 5, 6, 7, 15)
        for intervals in (False, True)
    ]
    assert ["table*" in table for table in (tables[4], tables[-1])] == [False, True]
    # Without the box, a table that is too wide is reported.
    body = "\\clearpage\n".join(tables).replace(r"\makebox[\linewidth]", r"\mbox")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
        rf"\input{{main}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert "Overfull" not in (tmp_path / "paper.log").read_text(errors="replace")
    assert r"\newlabel{tab:main_1}{{1}" in (tmp_path / "paper.aux").read_text()
    command = ["pdftotext", "paper.pdf", "-"]
    assert r"& \input{x}" in subprocess.check_output(command, cwd=tmp_path, text=True)
