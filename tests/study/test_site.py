"""The site in a real browser, opened from its files."""

import re
import shutil

import pytest
from support.cli import hifibench
from support.studies import instructed, tint

from hifibench import load

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Fails the test if a script does, or if the page asks for anything but its own files."""
    faults = []

    def visit(study, query="", **device):
        page = browser.new_context(**device, offline=True).new_page()
        own = (study / "site").as_uri(), "blob:", "data:"
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        page.goto((study / "site" / "index.html").as_uri() + query)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert not faults


def made(run, folder, *options):
    shown = "--show", "reddish", "--show", "greenish"
    hifibench("study", "make", run, "--out", folder, "--pairs", 2, "--checks", 1, *shown, *options)
    return folder


def screens(page, study):
    """For each screen once it is ready: its last question, and who made each result."""
    count = int(page.text_content("#length"))
    for step in range(1, count + 1):
        expect(page.locator("#count")).to_have_text(f"{step} of {count}")
        question = page.locator("#questions :is(h2, .text)").last.text_content()
        paths = page.locator("#trial img").evaluate_all("all => all.map(image => image.src)")
        _, target, *results = (path.rpartition("/")[2] for path in paths)
        yield question, [tint(study, result, target) for result in results]


def test_rating_by_keyboard_with_a_reload(tinted, visit, tmp_path):
    (tmp_path / "consent.txt").write_text("<b>Ethics</b> {{ 7 * 7 }}")
    options = "--completion", "C0DE", "--consent", tmp_path / "consent.txt"
    study = made(tinted, tmp_path / "study", *options)
    page = visit(study, "?PROLIFIC_PID=5f3a&STUDY_ID=s&SESSION_ID=visit-9")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    assert "<b>Ethics</b> {{ 7 * 7 }}" in page.inner_text("#consent")
    press("Tab", "Tab", "Enter")
    expect(page.locator("#trial")).to_be_hidden()  # without consent
    press("Space", "Tab", "Enter")
    for step, (question, (method,)) in enumerate(screens(page, study)):
        digit = {"reddish": "8", "greenish": "3"}[method]
        press(digit, "ArrowRight")
        if step == 1:
            page.reload()
            expect(page.locator(".value")).to_have_text([f"{digit}1", *["not set"] * 4])
        press("Enter")  # which goes to the first slider that is not set
        expect(page.locator("#problem")).to_have_text("Please set every slider.")
        press(digit, "Tab", digit, "Tab", digit, "Tab")
        press({1: "Home", 100: "End"}[instructed(question)] if "check" in question else digit)
        press("Enter")
    page.reload()
    expect(page.locator("#completion")).to_be_hidden()
    with page.expect_download() as download:
        press("Tab", "Enter")
    assert page.get_attribute("#completion:visible a", "href").endswith("/complete?cc=C0DE")
    hifibench("study", "score", study, download.value.path(), "--out", tmp_path / "run")
    run = load(tmp_path / "run")
    assert run.value("reddish", "identity_rating") == 81
    assert run.value("greenish", "realism_rating") == 30
    assert '"5f3a","visit-9"' in next(study.glob("raters-*.csv")).read_text()
    page.goto(page.url.replace("5f3a", "another"))
    expect(page.locator("#consent")).to_be_visible()


@pytest.mark.slow
def test_picking_on_a_phone(tinted, visit, tmp_path):
    study = made(tinted, tmp_path / "study", "--design", "pick")
    page = visit(study, "?list=2", **PHONE)
    page.tap("#agree")
    page.tap("#start")
    for question, methods in screens(page, study):
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        expect(page.locator("#trial :checked")).to_have_count(0)
        liked = methods.index("reddish" if "same person" in question else "greenish")
        choice = instructed(question) if "check" in question else liked
        if "pose" in question:
            page.keyboard.press(str(choice + 1))
        else:
            page.locator(".choices img").nth(choice).tap()
        page.tap("#next")
    hifibench("study", "score", study, page.input_value("#code"), "--out", tmp_path / "run")
    run, aspects = load(tmp_path / "run"), ("identity", "attribute", "realism")
    assert [run.value("reddish", f"{aspect}_share") for aspect in aspects] == [100, 0, 0]


@pytest.mark.slow
def test_sliders_on_a_phone_and_a_missing_picture(tinted, visit, tmp_path):
    study = made(tinted, tmp_path / "study")
    page = visit(study, **PHONE)
    page.tap("#agree")
    page.tap("#start")
    page.locator("input[type=range]").last.tap()  # in the middle, where the hidden thumb lies
    expect(page.locator(".value").last).to_have_text(re.compile("^5[01]$"))
    expect(page.locator("#pictures img").last).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    (study / "site" / page.locator("#pictures img").last.get_attribute("src")).unlink()
    page.reload()
    expect(page.locator("#problem")).to_contain_text("did not load")
    expect(page.locator("#questions input")).to_have_count(0)
