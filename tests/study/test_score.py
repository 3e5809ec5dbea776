"""From codes to a run folder, and what the other commands make of that."""

import csv
import io
import json
import quopri
import shutil
import textwrap
from email.message import EmailMessage

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.cli import hifibench
from support.studies import code_of, site_data

from hifibench import compare, load, report
from hifibench.results.lookup import ResultLookup

LIKING = {"reddish": 80, "greenish": 50, "bluish": 61}.get


def score(study, out, *answers, status=0):
    outcome = hifibench("study", "score", study, *answers, "--out", out, status=status)
    return outcome.err if status else load(out)


@pytest.fixture(scope="module")
def simulated(rated, picked, tmp_path_factory):
    root = tmp_path_factory.mktemp("simulated")
    for name, study, seed in ("rated", rated, 0), ("again", rated, 1), ("picked", picked, 0):
        file = root / f"{name}.txt"
        hifibench("study", "simulate", study, "--raters", 10, "--seed", seed, "--out", file)
        score(study, root / name, file)
    return root


def test_means_count_a_failed_swap_as_the_lowest_rating(rated, tmp_path):
    codes = [code_of(rated, f"p{n}", lambda m, n=n: LIKING(m) + n) for n in (0, 2)]
    run = score(rated, tmp_path, *codes)
    assert run.value("reddish", "identity_rating") == 81
    assert run.value("bluish", "realism_rating") == (9 * 62 + 3 * 1) / 12
    assert "bluish: 3 of 12 swaps failed, and each is rated 1." in run.record.notes
    assert run.summary["ci_low"].isna().all()
    assert compare(run).table["p"].isna().all()


def test_a_failed_swap_loses_its_line_up(picked, tmp_path):
    orders = [("bluish", "reddish", "greenish")] * 2 + [("greenish", "bluish", "reddish")]
    codes = [
        code_of(picked, f"p{n}", lambda m, order=order: -order.index(m), list_number=n)
        for n, order in enumerate(orders)
    ]
    run = score(picked, tmp_path, *codes)
    wins = {"reddish": 6, "greenish": 12, "bluish": 18}
    logs = np.log(list(wins.values()))  # among all methods, strengths are as the picks
    for (method, count), strength in zip(wins.items(), logs - logs.mean(), strict=True):
        assert run.value(method, "identity_share") == pytest.approx(100 * count / 36)
        assert run.value(method, "identity_bt") == pytest.approx(strength, abs=1e-6)


def test_a_unanimous_pick_leaves_some_doubt(picked, tmp_path):
    liking = {"reddish": 3, "greenish": 2, "bluish": 1}.get
    run = score(picked, tmp_path, *(code_of(picked, f"p{n}", liking) for n in range(10)))
    found = compare(run).table.query("metric == 'realism_share'").iloc[0]
    assert (found["difference"], found["ci_low"], found["verdict"]) == (-100, -100, "worse")
    assert -80 < found["ci_high"] < -40


def test_line_ups_of_two_are_ranked(tinted, tmp_path):
    study, pick = tmp_path / "study", ("--design", "pick", "--choices", 2, "--pairs", 7)
    hifibench("study", "make", tinted, "--out", study, *pick)
    run = score(study, tmp_path / "run", code_of(study, "p", LIKING))
    assert run.value("reddish", "identity_share") == 100
    assert "100.0*" in report(run) and "fewer pairs" not in report(run)


def test_agreement_is_counted_within_pairs(tinted, rated, tmp_path):
    run = score(rated, tmp_path, *(code_of(rated, f"p{n}", LIKING) for n in range(10)))
    found = {(r["column"], r["aspect"]): r for r in run.record.protocol["study"]["agreement"]}
    preferences = [("reddish", "bluish"), ("reddish", "greenish"), ("bluish", "greenish")]
    for name, label, sign in ("smd2", "SMD2 ↑", 1), ("pose", "Pose (°) ↓ landmarks", -1):
        values = load(tinted).samples.pivot(index="pair_id", columns="method", values=name)
        leads = pd.concat([sign * (values[a] - values[b]) for a, b in preferences]).dropna()
        row = found[label, "realism"]
        assert row["value"] == pytest.approx(100 * ((leads > 0) + (leads == 0) / 2).mean())
        assert row["interval"][0] <= row["value"] <= row["interval"][1]


def as_mail(code):
    message = EmailMessage()
    message.set_content("Here you are.")
    message.add_attachment(code.encode(), "application", "octet-stream", filename="answers.txt")
    return bytes(message)


def wrapped(code, between):
    return between.join(textwrap.wrap(code, 61))


MANGLED = {
    "quoted.txt": lambda code: ("Hi,\r\n> > " + wrapped(code, "\r\n> > ") + "\r\nBye").encode(),
    "printable.txt": lambda code: quopri.encodestring(wrapped(code, " \n").encode()),
    "page.html": lambda code: f"<p>{wrapped(code, '<wbr>&nbsp;<br />')}</p>".encode(),
    "export.csv": lambda code: ('Id,Code\r\n5f,"' + wrapped(code.lower(), "\n") + '"').encode(),
    "wide.txt": lambda code: wrapped(code, "\u200b").encode("utf-16"),
    "form.json": lambda code: json.dumps({"code": wrapped(code, "\r\n")}).encode(),
    "mail.eml": as_mail,
}


def test_codes_survive_mail_and_exports(rated, tmp_path):
    (tmp_path / "in").mkdir()
    for name, mangle in MANGLED.items():
        (tmp_path / "in" / name).write_bytes(mangle(code_of(rated, name, LIKING)))
    run = score(rated, tmp_path / "run", tmp_path / "in", wrapped(code_of(rated, "x", LIKING), " "))
    assert run.record.protocol["study"]["raters"] == len(MANGLED) + 1
    assert run.value("greenish", "boundary_rating") == 50


def test_repeats_exclusions_and_damage_are_counted(tinted, tmp_path):
    study = tmp_path / "study"
    hifibench("study", "make", tinted, "--out", study, "--pairs", 2, "--min-seconds", 0.5)
    good = code_of(study, "5fPROLIFIC", LIKING)
    trials = len(site_data(study)["lists"][0])
    codes = [
        code_of(study, "5fPROLIFIC", lambda _: 5, finished=2000),
        good,
        good,
        code_of(study, "=careless", lambda _: 100, attentive=False),
        code_of(study, "hasty", lambda _: 7, milliseconds=[900] * trials),
        code_of(study, "beyond", lambda _: 101),
        good[:-40],
        good[:200] + "AB"[good[200] == "A"] + good[201:],
    ]
    run = score(study, tmp_path / "run", *codes)
    assert run.value("reddish", "identity_rating") == 80
    notes = " ".join(run.record.notes)
    assert "1 of 3 raters count" in notes
    assert "1 failed attention checks and 1 answered too fast" in notes
    assert "same raters, left out: 1." in notes and "Damaged codes, left out: 3." in notes
    answers = pd.read_parquet(tmp_path / "run" / "answers.parquet")
    assert set(answers["rater"]) == {"rater-001", "rater-002", "rater-003"}
    assert "PROLIFIC" not in answers.to_csv() + (tmp_path / "run" / "run.json").read_text()
    (roster,) = study.glob("raters-*.csv")
    assert set(pd.read_csv(roster)["Id"]) == {"5fPROLIFIC", "'=careless", "hasty"}
    assert score(study, tmp_path / "run", *codes[::-1]).summary.equals(run.summary)


def test_what_cannot_be_scored_is_refused(tinted, rated, picked, simulated, tmp_path):
    good, out = code_of(rated, "p", LIKING), tmp_path / "run"
    (tmp_path / "empty.txt").write_text("Thanks!")
    for answers, message in [
        ([good, code_of(picked, "p", LIKING)], "another study"),
        ([good, simulated / "rated.txt"], "score them apart"),
        ([good[:-50]], "cut short"),
        ([good, tmp_path / "empty.txt"], "no rater's code"),
        ([tmp_path / "absent"], "no such file"),
        ([code_of(rated, "p", LIKING, attentive=False)], "no rater counts"),
    ]:
        assert message in score(rated, out, *answers, status=2)
    assert not out.exists()
    assert "other than a study's run" in score(rated, tinted, good, status=2)
    assert "raters get" in score(rated, rated / "site" / "run", good, status=2)
    key = shutil.copy(rated / "key.json", tmp_path / "key.json")
    key.write_text(key.read_text().replace('"allowed_failures":0', '"allowed_failures":3'))
    assert "key was edited" in score(tmp_path, out, good, status=2)
    hifibench("study", "simulate", rated, "--out", tmp_path / "empty.txt", status=2)


@pytest.mark.parametrize("format", ["terminal", "md", "latex", "csv"])
def test_every_table_says_simulated(simulated, format):
    for table in "summary", "agreement", "faceinpainter-4":
        assert "simulated" in report(simulated / "rated", table=table, format=format)
    assert "simulated" in compare(simulated / "picked", format=format).text


def test_pages_and_answers_say_simulated(simulated, tmp_path):
    page = report(simulated / "picked", format="html")
    assert "answers are simulated" in page and "Agreement with raters" in page
    assert report(simulated / "picked", table="protocol").startswith("These answers are simulated")
    assert "Page 1" in report(simulated / "rated", out=tmp_path / "figures.pdf")
    assert (simulated / "rated.txt").read_text().startswith("Simulated")
    assert pd.read_parquet(simulated / "rated" / "answers.parquet")["simulated"].all()


def test_the_papers_table(tinted, simulated):
    text = report(simulated / "rated", table="faceinpainter-4", quoted=True, format="csv")
    rows = {row[0]: row[1:6] for row in csv.reader(io.StringIO(text))}
    assert rows["FaceShifter (quoted)"] == ["93.64", "81.22", "84.34", "94.11", "85.66"]
    aspects = "identity", "attribute", "boundary", "occlusion", "realism"
    run = load(simulated / "rated")
    assert list(map(float, rows["bluish"])) == [run.value("bluish", f"{a}_rating") for a in aspects]
    assert "Not comparable with the paper" in text
    for other in tinted, simulated / "picked":
        refusal = hifibench("report", other, "--table", "faceinpainter-4", status=2)
        assert "ratings of a user study" in refusal.err


def test_compare_tests_against_the_spread_of_raters(rated, tmp_path):
    """Raters disagree and pairs do not, so a t-test over the raters is the reference."""
    leads = np.array([-20, -14, -9, -2, 3, 8, 12, 19, 25, 28])
    codes = [
        code_of(rated, f"p{n}", lambda m, lead=lead: 50 + int(lead) * (m == "greenish"))
        for n, lead in enumerate(leads)
    ]
    found = compare(score(rated, tmp_path, *codes), methods=["reddish", "greenish"]).table.iloc[0]
    assert found["difference"] == pytest.approx(5)
    bounds = stats.ttest_1samp(leads, 0).confidence_interval()
    assert (found["ci_low"], found["ci_high"]) == pytest.approx(bounds, abs=1)
    assert found["verdict"] == "no clear difference"


def test_ten_raters_limit_a_test_on_many_groups(simulated):
    assert ResultLookup(load(simulated / "rated")).n_groups("reddish") == 10


def test_other_raters_are_never_compared_or_gated(tinted, simulated):
    first, second = simulated / "rated", simulated / "again"
    for command in ("compare", first, second), ("gate", first, "--baseline", second):
        assert "answers" in hifibench(*command, status=2).err
    for command in "compare", "report":
        assert "signatures differ" in hifibench(command, first, tinted, status=2).err
