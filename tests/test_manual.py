"""The manual: its commands run, its links lead somewhere, and it names all that is registered."""

import re
import shlex
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from support.cli import hifibench
from support.faces import pixels_of, save, write_csv, write_video
from torchvision.models import resnet18
from typer.main import get_command

from hifibench.cli.main import app
from hifibench.core.plugins import registered
from hifibench.protocol.loading import builtin_protocols, load_protocol
from hifibench.training.recipe import builtin_recipes, load_recipe

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
JOBS = ("scoring", "video", "training", "detectors", "checkpoints", "paper")  # in running order

# A command of a job page is run unless it has one of these words. Then it is only parsed, as are
# those of the other pages.
NOT_RUN = {
    *("FaceForensics", "runs/ffpp", "runs/forensics"),  # given out on application
    *("datasets", "runs/cross-dataset"),  # likewise
    "inswapper=inswapper_128.onnx",  # the reader supplies it
    "torchrun",  # needs GPUs
}
# What is added to `train`, so that it takes seconds and downloads nothing.
SHORTENED = {
    "hififace-tiny": ["steps=1", "batch_size=2"],
    "detector-tiny-blended": ["steps=1", "batch_size=2", "pretrained=false"],
}

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.S | re.M)


def text_of(page):
    return page.read_text(encoding="utf-8")


def commands_in(block):
    """The words of each line that calls hifibench, and the arguments that it passes."""
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if "hifibench" in words:
            yield words, words[words.index("hifibench") + 1 :]


def parse(arguments):
    """Raises on an unknown command, option, protocol or recipe."""
    command = get_command(app)
    while hasattr(command, "commands"):
        name, *arguments = arguments
        command = command.commands[name]
    given = command.make_context(name, arguments).params
    for key, load in ("protocol", load_protocol), ("recipe", load_recipe):
        if given.get(key) and not given[key].endswith(".yaml"):
            load(given[key])


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", _BLOCK.sub("", text_of(page)), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_parse_and_links_lead_somewhere(page):
    for language, block in _BLOCK.findall(text_of(page)):
        for _, arguments in commands_in(block if language == "sh" else ""):
            parse(arguments)
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", _BLOCK.sub("", text_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_readme_links_to_every_page():
    readme = text_of(PAGES[0])
    assert [p for p in PAGES[1:] if f"({p.relative_to(ROOT).as_posix()})" not in readme] == []


def test_every_kind_protocol_recipe_and_command_is_named():
    manual = "\n".join(map(text_of, PAGES))
    families = "datasets", "finders", "methods", "metrics", "networks", "generators", "trainers"
    names = {name for family in families for name in registered(family)} | {*builtin_protocols()}
    assert {name for name in names if f"`{name}`" not in manual} == set()
    # Ablations are listed by their endings, as in `hififace-bare`, `-blend`.
    endings = {name: "-" + name.partition("-")[2] for name in builtin_recipes()}
    assert {n for n, end in endings.items() if not re.search(f"`({n}|{end})`", manual)} == set()
    commands = [
        f"hifibench {name} {part}".strip()
        for name, command in get_command(app).commands.items()
        for part in getattr(command, "commands", [""])
    ]
    assert [command for command in commands if command not in manual] == []


@pytest.fixture
def readers_folder(shared, tmp_path, monkeypatch, empty_weights):
    """What the pages take the reader to have, made of twelve London people at half size."""
    monkeypatch.chdir(tmp_path)
    for expression in "neutral", "smiling":
        photos = sorted((shared / "data/london" / expression).iterdir())
        for photo in photos[:8] + photos[80:84]:
            small = cv2.resize(pixels_of(photo), (320, 320), interpolation=cv2.INTER_AREA)
            save(Path("data/london", expression, photo.name), small, quality=95)
    weights = shared / "weights"
    hifibench("weights", "add", "3ddfa", *weights.glob("*120x120*"))
    hifibench("weights", "add", "sface", weights / "sface.onnx")
    torch.manual_seed(0)
    save_file(resnet18().state_dict(), "resnet18.safetensors")
    hifibench("weights", "add", "resnet18", "resnet18.safetensors")

    # The reader's method hands back its targets.
    hifibench("pairs", "london", "--out", "whole")
    hifibench("pairs", "london", "--align", "arcface", "--out", "aligned")
    shutil.copytree("aligned/target", "swapped-crops")
    for folder in "results", "ckpts/100", "ckpts/200", "ckpts/300", "sets/real":
        shutil.copytree("whole/target", folder)
    for path in Path("results").iterdir():
        target, source = path.stem.split("_")
        save(Path(f"named/src{source}_tgt{target}.png"), pixels := pixels_of(path))
        save(Path("sets/fake", path.name), cv2.blur(pixels, (5, 5)))

    save(Path("a.jpg"), pixels_of("whole/source/001_002.png"))
    save(Path("b.jpg"), pixels_of("whole/target/001_002.png"))
    rows = []
    for pair in "001_002", "003_004":
        target = pixels_of(f"whole/target/{pair}.png")
        frames = [np.roll(target, 2 * n, axis=1) for n in range(4)]
        clip = write_video(Path(f"clips/{pair}.mp4"), frames)
        rows.append({"pair_id": pair, "source": f"whole/source/{pair}.png", "target": clip})
    write_csv(Path("clips.csv"), rows)
    shutil.copytree("clips", "swapped-clips")


class Mixer(torch.nn.Module):
    def forward(self, source, target):
        return 0.1 * source + 0.9 * target


def batch_of(folder):
    pixels = np.stack([pixels_of(path) for path in sorted(Path(folder).iterdir())[:2]])
    return torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255


def run(arguments):
    """What the command shows: its messages, and the LaTeX that it writes."""
    if arguments[0] == "train":
        arguments += [word for change in SHORTENED[arguments[1]] for word in ("--set", change)]
    outcome = hifibench(*arguments)
    written = [text_of(Path(name)) for name in arguments if name.endswith(".tex")]
    return "\n".join([outcome.out, outcome.err, *written])


def words_in(text):
    return set(re.findall(r"[A-Za-z]{3,}", text))


@pytest.mark.slow
def test_the_jobs_can_be_done_as_written(readers_folder):
    """A YAML block that starts with a file's name is saved. A `text` block that follows commands
    is their output: its figures are of other data, but its words must appear."""
    scope = {"model": Mixer(), "loader": [(batch_of("whole/source"), batch_of("whole/target"))]}
    for job in JOBS:
        shown = None
        for language, block in _BLOCK.findall(text_of(ROOT / f"docs/{job}.md")):
            if language == "text" and shown is not None:
                assert words_in(block) <= words_in(shown), shown
            shown = None
            if language == "yaml" and (named := re.match(r"# (\S+\.yaml)\n", block)):
                Path(named[1]).write_text(block, encoding="utf-8")
            elif language == "python":
                exec(block, scope)
            elif language == "sh":
                runnable = (own for words, own in commands_in(block) if not NOT_RUN & set(words))
                shown = "\n".join(map(run, runnable))
    load_recipe("long.yaml")  # its command is torchrun's
