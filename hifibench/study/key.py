"""The key: all that was fixed before anyone answered, and that raters must not see."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from ..core.errors import InputError
from ..core.hashing import key_of
from ..core.settings import Settings
from ..results.model import MethodRecord

KEY = "key.json"
SITE = "site"


class Options(Settings):
    """As `study make` takes them."""

    design: Literal["rate", "pick"] = "rate"
    show: tuple[str, ...] = ()  # methods
    ask: tuple[str, ...] = ()  # aspects
    pairs: int = Field(40, ge=1)
    per_rater: int = Field(10, ge=1)
    choices: int | None = Field(None, ge=2, le=9)
    checks: int = Field(3, ge=0)
    allowed_failures: int = Field(0, ge=0)
    min_seconds: float = Field(0.0, ge=0)
    seed: int = Field(0, ge=0)


class Trial(Settings):
    pair: int  # its position in the key
    lineup: tuple[str, ...]  # methods, from left to right; one for a rating
    shown: tuple[str, ...]  # those whose swap did not fail; none if that leaves nothing to ask
    check: int | None = None  # the answer that its last question instructs


class StudyPair(Settings):
    row: dict[str, Any]  # of the run's pair table, without files
    failures: dict[str, str]  # each failed swap's status, by method
    target_differences: dict[str, float | None]


class Automatic(Settings):
    """A column of the run."""

    label: str
    merits: dict[str, list[float | None]] | None  # by method and pair; higher is better


class Key(Settings):
    study_format: Literal[1] = 1
    options: Options  # with every default filled in
    protocol: str
    dataset: dict[str, Any]
    methods: dict[str, MethodRecord]
    pairs: list[StudyPair]
    automatic: list[Automatic]
    lists: list[list[Trial]]
    pictures: dict[str, tuple[int, str, str]]  # by file: pair, role and, for a swap, method

    @property
    def study(self) -> str:
        """Answers carry this, so they fit no other study, and no key whose rules were edited."""
        return key_of(self.model_dump(include={"options", "lists", "pictures"}))[:12]

    def asked(self, number: int) -> list[Trial]:
        """The trials of a list that its raters see."""
        return [trial for trial in self.lists[number] if trial.shown]

    def questions(self, trial: Trial) -> int:
        only_check = trial.check is not None and self.options.design == "pick"
        return 1 if only_check else len(self.options.ask)


def read_key(folder: Path) -> Key:
    if not (path := folder / KEY).is_file():
        raise InputError(f"{folder}: no {KEY}; give the folder that `study make` wrote")
    try:
        return Key.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except ValidationError, UnicodeDecodeError:
        raise InputError(f"{path}: not a study's key that this hifibench can read") from None
