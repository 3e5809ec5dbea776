"""The page that raters get: one HTML file, which knows pictures by their opaque names alone."""

import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from ..core.errors import InputError
from .codes import END, START
from .key import Key, Trial
from .pictures import SIDE
from .questions import ASPECTS, HIGHEST, LOWEST, instruction

PICTURES = "pictures"
_PROLIFIC = "https://app.prolific.com/submissions/complete?cc="


@dataclass(frozen=True)
class Wording:
    """What the researcher tells raters."""

    consent: str | None = None
    terms: str | None = None
    return_to: str | None = None
    completion: str | None = None  # Prolific's completion code, or any link

    def link(self) -> str | None:
        if not self.completion or re.fullmatch(r"https://\S+", self.completion):
            return self.completion
        if not re.fullmatch(r"[A-Za-z0-9]+", self.completion):
            raise InputError("--completion: give Prolific's completion code, or an https:// link")
        return _PROLIFIC + self.completion


def page(key: Key, wording: Wording) -> str:
    design, names = key.options.design, {what: name for name, what in key.pictures.items()}
    questions = [
        {"text": a.rate, "low": a.low, "high": a.high} if design == "rate" else {"text": a.pick}
        for a in map(ASPECTS.__getitem__, key.options.ask)
    ]

    def screen(trial: Trial) -> dict[str, Any]:
        return {
            "source": names.get((trial.pair, "source", "")),
            "target": names[trial.pair, "target", ""],
            "results": [names[trial.pair, "swap", method] for method in trial.shown],
            "questions": key.questions(trial),
        } | ({} if trial.check is None else {"last": instruction(design, trial.check)})

    def text(name: str) -> str:
        return (files("hifibench.reports") / name).read_text(encoding="utf-8")

    lists = [[screen(trial) for trial in key.asked(n)] for n in range(len(key.lists))]
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(text("study.html.jinja")).render(
        study={
            "id": key.study,
            "design": design,
            "questions": questions,
            "lists": lists,
            "folder": PICTURES,
            "marks": [START, END],
        },
        wording=wording,
        scale=(LOWEST, HIGHEST),
        side=SIDE,
        style=Markup(text("study.css")),
        script=Markup(text("study.js")),
    )
