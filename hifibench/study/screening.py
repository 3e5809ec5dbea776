"""Whose answers count, by the rules that the key fixed beforehand."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

from ..core.errors import InputError, some
from ..core.hashing import key_of
from ..core.progress import log
from .codes import Submission
from .key import Key
from .questions import HIGHEST, LOWEST

INATTENTIVE, HASTY = "failed attention checks", "answered too fast"
_SLACK = 10  # points by which a slider may miss the end that a check asks for


@dataclass(frozen=True)
class Rater:
    pseudonym: str
    submission: Submission
    failed_checks: int
    exclusion: str | None


@dataclass(frozen=True)
class Screened:
    raters: list[Rater]
    repeats: int  # further, different submissions by the same raters
    damaged: int
    simulated: bool

    @property
    def kept(self) -> list[Rater]:
        return [rater for rater in self.raters if not rater.exclusion]

    def excluded(self, reason: str) -> int:
        return sum(rater.exclusion == reason for rater in self.raters)


def screen(key: Key, found: Iterable[tuple[str, Submission | None]]) -> Screened:
    """A rater's first submission counts. The order of the files decides nothing."""
    study, foreign, damaged = key.study, [], []
    distinct: dict[str, Submission] = {}
    for place, submission in found:
        if submission and submission.study != study:
            foreign.append(place)
        elif submission and _fits(key, submission):
            distinct[key_of(submission.model_dump())] = submission
        else:
            damaged.append(place)
    if foreign:
        raise InputError(
            f"answers to another study, or the key was edited after they came: {some(foreign)}"
        )
    if not distinct:
        raise InputError(f"every code is cut short or changed: {some(damaged)}")
    for place in damaged:
        log.warning("%s: the code is cut short or changed, and is left out.", place)
    kinds = {submission.simulated for submission in distinct.values()}
    if len(kinds) > 1:
        raise InputError("some of these answers are simulated and some are not; score them apart")
    first: dict[str, Submission] = {}
    for _, submission in sorted(distinct.items(), key=lambda item: (item[1].finished, item[0])):
        first.setdefault(key_of(study, submission.rater.casefold()), submission)
    # A number, unlike a hash, cannot be checked against a guessed id.
    prefix = "simulated" if (simulated := kinds.pop()) else "rater"
    raters = [_judged(key, f"{prefix}-{n:03d}", first[h]) for n, h in enumerate(sorted(first), 1)]
    return Screened(raters, len(distinct) - len(first), len(damaged), simulated)


def _fits(key: Key, submission: Submission) -> bool:
    if submission.list_number >= len(key.lists):
        return False
    trials, rates = key.asked(submission.list_number), key.options.design == "rate"
    return (
        sorted(submission.order) == list(range(len(trials)))
        and len(submission.milliseconds) == len(trials)
        and list(map(len, submission.answers)) == list(map(key.questions, trials))
        and all(
            LOWEST <= answer <= HIGHEST if rates else 0 <= answer < len(trial.shown)
            for trial, answers in zip(trials, submission.answers, strict=True)
            for answer in answers
        )
    )


def _judged(key: Key, pseudonym: str, submission: Submission) -> Rater:
    options, trials = key.options, key.asked(submission.list_number)
    slack = _SLACK if options.design == "rate" else 0
    failed = sum(
        trial.check is not None and abs(answers[-1] - trial.check) > slack
        for trial, answers in zip(trials, submission.answers, strict=True)
    )
    pace = median(
        time / 1000 / len(answers)
        for time, answers in zip(submission.milliseconds, submission.answers, strict=True)
    )
    hasty = HASTY if pace < options.min_seconds else None
    exclusion = INATTENTIVE if failed > options.allowed_failures else hasty
    return Rater(pseudonym, submission, failed, exclusion)
