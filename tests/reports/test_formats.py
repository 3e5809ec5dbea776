import csv
import html
import io
import json
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt
from support.cli import hifibench
from support.simulated import FFPP_METRICS, simulated_run
from support.swaps import AWKWARD

from hifibench.render.api import compare, report
from hifibench.render.plots import shape_errors
from hifibench.results.lookup import ResultLookup

DRIVER = """<script>
addEventListener("load", () => {
  const table = document.querySelector("table");
  const names = () => [...table.tBodies].flatMap((b) => [...b.rows]).map((r) => r.cells[0].firstChild.textContent);
  const button = [...table.querySelectorAll("button")].find((b) => b.textContent.startsWith("SMD2"));
  const orders = [1, 2].map(() => (button.click(), names()));
  document.body.textContent = JSON.stringify({
    orders,
    figures: [...document.querySelectorAll("#figures img")].map((image) => image.alt),
    broken: [...document.images].filter((image) => !image.naturalWidth).length,
    faces: document.querySelectorAll(".faces img").length,
    intervals: [...table.querySelectorAll(".interval")].filter((bar) => bar.offsetWidth > 5).length,
    injected: document.querySelectorAll("i").length,
    requests: performance.getEntriesByType("resource").length,
  });
});
</script>"""  # noqa: E501


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on PATH")


@pytest.mark.parametrize("format", ["terminal", "md", "latex", "csv", "html"])
def test_every_format_shows_coverage_nulls_and_notes(varied, format):
    noted = replace(varied, record=varied.record.model_copy(update={"notes": ["A first try."]}))
    text = report(noted, table="summary", format=format)
    for words in ("13 of 16", "Undefined: no pair is known", "A first try.", "Near copies"):
        assert words in text
    assert "\x1b" not in text


def test_the_terminal_keeps_names(varied):
    out = hifibench("report", varied.folder).out
    assert AWKWARD in out
    assert r"[partial] $x$ 中 ő\x1b[31m" in out


def test_markdown_keeps_names_in_their_cells(varied):
    page = MarkdownIt().enable("table").render(report(varied, format="md"))
    rows = [re.findall(r"<td[^>]*>(.*)</td>", row) for row in page.split("<tr>")[2:]]
    names = [html.unescape(row[0].partition("<sup>")[0]) for row in rows]
    assert "<i>" not in page
    assert names[:2] == [AWKWARD, "=blurred"]
    assert rows[0][-1] == "16 of 16"


def test_csv_holds_numbers_and_no_formula(varied, tmp_path):
    hifibench("report", varied.folder, "--out", tmp_path / "table.csv")
    text = (tmp_path / "table.csv").read_text(encoding="utf-8-sig")
    header, *rows = csv.reader(io.StringIO(text), quoting=csv.QUOTE_NONNUMERIC)
    assert [row[0] for row in rows[:2]] == [AWKWARD, "'=blurred"]
    assert rows[0][header.index("Pose (°) ↓ landmarks")] == varied.value(AWKWARD, "pose")
    assert rows[0][header.index("SMD2 ↑ test split")] == ""


def test_latex_compiles_with_booktabs_alone(varied, tmp_path):
    pdflatex = program("pdflatex")
    values = dict.fromkeys(FFPP_METRICS, np.linspace(1, 3, 40)) | {"fid": 3.0}
    names = "*star", '\\input{x} ^~#"--', "αλΔ ą é ß 🙂"
    wide = simulated_run(dict.fromkeys(names, values), FFPP_METRICS, 20, 2, dataset="ffpp")
    parts = [report(varied, format="latex"), report(wide, format="latex")]
    parts += [report(wide, table="slices", format="latex")]
    parts += [compare(varied, methods=[AWKWARD, "_lazy"], format="latex").text]
    for name in ("hififace-1", "hififace-2", "faceinpainter-1", "faceinpainter-3"):
        parts.append(report(wide, table=name, quoted=True, format="latex"))
    body = "\\clearpage\n".join(parts)
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    command = [pdflatex, "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert not re.search("Missing character|Overfull|Float too large", log)


def test_the_page_works_in_a_browser(varied, tmp_path):
    chromium = program("chromium")
    (tmp_path / "page.html").write_text(report(varied, format="html") + DRIVER)
    options = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    command = [chromium, *options.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]
    command += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=90).stdout
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))
    contenders = [name for name in varied.record.methods if name != "floor"]
    rising = sorted(contenders, key=lambda name: varied.value(name, "smd2"))
    rising = [name.replace("\x1b", r"\x1b") for name in rising]
    assert seen["orders"] == [[*reversed(rising), "floor"], [*rising, "floor"]]
    assert seen["figures"] == [
        "Identity against pose",
        "ROC curves",
        "AUC under degradation: smooth",
    ]
    assert seen["faces"] > 90
    assert seen["intervals"] > 10
    assert seen["broken"] == seen["injected"] == seen["requests"] == 0


def test_a_page_without_faces_holds_no_picture_and_no_path(varied, tmp_path):
    hifibench("report", varied.folder, "--no-faces", "--out", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert set(re.findall(r"data:image/[a-z+]+", page)) == {"data:image/svg+xml"}
    assert "s01_s02: <b>missing" in page
    assert str(varied.folder.parent) not in page


def test_a_page_without_intervals_has_none_in_its_slices():
    metrics = {"pose": FFPP_METRICS["pose"]}
    run = simulated_run({"ours": {"pose": np.linspace(1, 2, 100)}}, metrics, 100, 1)
    page = report(run, format="html", intervals=False)
    assert "By target yaw" in page
    assert "<small>[" not in page


def test_figures_export_as_pdf(varied, tmp_path):
    out = hifibench("report", varied.folder, "--out", tmp_path / "figures.pdf").out
    content = (tmp_path / "figures.pdf").read_bytes()
    assert len(re.findall(rb"/Type /Page\b", content)) == len(out.splitlines()) == 4
    assert b"/Type3" not in content


def test_figure_6_takes_the_200_pairs_that_differ_most_in_shape():
    ours, theirs = np.random.default_rng(0).uniform([0, 1], [1, 2], (300, 2)).T
    methods = {"theirs": {"shape": theirs}, "ours": {"shape": ours}}
    run = simulated_run(methods, {"shape": FFPP_METRICS["shape"]}, 150, 2)
    hardest = run.references["shape"][:300].nlargest(200).index
    order = sorted(hardest, key=lambda row: ours[row])
    (plot,) = shape_errors(ResultLookup(run))
    drawn = [line.get_ydata() for line in plot.figure.axes[0].lines]
    np.testing.assert_array_equal(drawn, [theirs[order], ours[order]])


def test_a_method_with_nothing_scored_is_null_everywhere(tmp_path):
    metrics = {name: FFPP_METRICS[name] for name in ("id", "pose", "shape", "dfdc_auc")}
    values = dict.fromkeys(metrics, np.linspace(1, 3, 20)) | {"id": np.full(20, 100.0)}
    methods = {"empty": values | {"lost": np.full(20, True)}, "whole": values}
    run = simulated_run(methods, metrics, 10, 2)
    row = next(line for line in report(run).splitlines() if line.startswith("empty"))
    assert re.findall(r"n/a|\d+\.\d+", row) == ["0.00", "n/a", "n/a", "n/a"]
    assert "no swap was scored" in report(run, format="html")
    assert "Page 4: ROC" in report(run, out=tmp_path / "figures.pdf")
    assert compare(run).table["verdict"].tolist() == ["better", *["no verdict"] * 3]
