import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support.cli import hifibench
from support.simulated import FFPP_METRICS, simulated_run
from support.swaps import AWKWARD, score, score_detector, write_swaps

from hifibench.render.api import gate

DEMO_BASELINE = Path(__file__).parents[2] / "reports" / "demo-baseline.json"


@pytest.fixture(params=["folder", "file"])
def baseline(request, good, tmp_path):
    if request.param == "folder":
        return good.folder
    hifibench("baseline", good.folder, "--out", tmp_path / "baseline.json")
    return tmp_path / "baseline.json"


def failures(run, baseline):
    out = hifibench("gate", run.folder, "--baseline", baseline, status=1).out
    return [" ".join(line.split()) for line in out.splitlines() if "FAIL" in line]


def test_a_rerun_from_other_files_passes(baseline, pairs, tmp_path):
    again = score(tmp_path / "run", {"ours": write_swaps(tmp_path / "swaps", pairs)})
    assert "Gate passed" in hifibench("gate", again.folder, "--baseline", baseline).out


def test_blurred_outputs_fail(baseline, blurred):
    assert any("smd2" in line and "worse by" in line for line in failures(blurred, baseline))


def test_one_deleted_output_fails(baseline, pairs, tmp_path):
    run = score(tmp_path / "run", {"ours": write_swaps(tmp_path / "swaps", pairs, without=1)})
    assert "coverage dropped from 16 pairs to 15" in failures(run, baseline)[0]


def test_a_removed_method_or_metric_fails(baseline, pairs, tmp_path):
    found = failures(score(tmp_path / "run", {}, skip=["pose"]), baseline)
    assert [line.split("FAIL: ")[1] for line in found] == [
        "the run lacks this metric",
        "the run lacks this method",
    ]


def test_a_subject_detector_may_improve_but_not_worsen(pairs, tmp_path):
    strong, weak = (score_detector(tmp_path / str(gap), pairs, gap) for gap in (3, 0.5))
    assert "auc ↑" in failures(weak, strong.folder)[0]
    hifibench("gate", strong.folder, "--baseline", weak.folder)


def test_a_null_fails_and_cannot_become_a_baseline(varied, tmp_path):
    assert all("undefined: no pair" in line for line in failures(varied, varied.folder))
    refusal = hifibench("baseline", varied.folder, "--out", tmp_path / "b.json", status=2)
    assert "unsplit" in refusal.err
    assert not (tmp_path / "b.json").exists()


def test_the_protocol_sets_tolerances(good, pairs, tmp_path):
    loose = {f"metrics.{name}.tolerance": 50 for name in good.record.columns}
    run = score(tmp_path / "run", {"ours": write_swaps(tmp_path / "s", pairs, blur=1)}, set=loose)
    hifibench("gate", run.folder, "--baseline", good.folder)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"metrics.id.top_k": 2}, "metric.top_k: 2 against 1 (in id)"),
        ({"dataset.count": 12}, "dataset.count: 12 against 16"),
        ({"swap_faces": "target"}, "swap_faces: target against find"),
    ],
)
def test_other_signatures_are_refused_by_name(baseline, tmp_path, change, named):
    run = score(tmp_path / "run", {}, set=change)
    assert named in hifibench("gate", run.folder, "--baseline", baseline, status=2).err


@pytest.mark.parametrize(("flipped", "passes"), [(1, True), (2, False)])
def test_one_pair_of_120_may_flip(flipped, passes):
    metrics = {n: FFPP_METRICS[n] for n in ("id", "pose", "expression", "smd2", "overall")}

    def run(misses, noise):
        values = dict.fromkeys(metrics, np.linspace(1, 9, 120) * noise)
        hits = np.where(np.arange(120) < misses, 0.0, 100.0)
        return simulated_run({"ours": values | {"id": hits}}, metrics, 40, 3)

    assert gate(run(flipped, 1.005), run(0, 1)).passed == passes


def test_junit_and_markdown_keep_names_and_count_failures(varied, tmp_path):
    summary = varied.summary.copy()
    summary.loc[(summary["method"] == AWKWARD) & (summary["metric"] == "pose"), "value"] += 5
    gate(replace(varied, summary=summary), varied, junit=tmp_path / "j.xml", summary=tmp_path / "s")
    root = ElementTree.parse(tmp_path / "j.xml").getroot()
    failed = [(c.get("classname"), c.get("name")) for c in root.iterfind(".//testcase[failure]")]
    assert [case for case in failed if case[1] != "unsplit"] == [(AWKWARD, "pose")]
    assert int(root.get("failures")) == len(failed)
    assert int(root.get("tests")) == len(root.findall(".//testcase"))
    assert f"Gate failed: {len(failed)} of" in (tmp_path / "s").read_text()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such baseline"),
        ("<html>", "not a baseline"),
        (json.dumps(json.loads(DEMO_BASELINE.read_text()) | {"methods": {}}), "holds no figure"),
    ],
    ids=["absent", "foreign", "empty"],
)
def test_a_bad_baseline_is_refused(good, tmp_path, content, cause):
    if content:
        (tmp_path / "b.json").write_text(content)
    assert cause in hifibench("gate", good.folder, "--baseline", tmp_path / "b.json", status=2).err


def test_a_baseline_holds_no_path(pairs, tmp_path):
    root = Path(pairs["target"][0]).parents[1]
    run = score(tmp_path / "run", {"ours": write_swaps(tmp_path / "swaps", pairs)}, data=root)
    hifibench("baseline", run.folder, "--out", tmp_path / "b.json")
    for file in tmp_path / "b.json", DEMO_BASELINE:
        assert "/" not in file.read_text()
        assert file.stat().st_size < 10_000


def test_no_command_imports_torch(good, tmp_path):
    code = f"""
import sys
from hifibench.render import api
run = {str(good.folder)!r}
api.gate(run, run)
assert "matplotlib" not in sys.modules
api.compare(run, run)
api.report(run, format="html")
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
