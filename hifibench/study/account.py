"""What a study's run says of itself: notes for every table, and a paragraph for a paper."""

from importlib.metadata import version

from ..metrics.bootstrap import MIN_GROUPS, REPLICATES
from .answers import Answers
from .key import Key
from .questions import HIGHEST, LOWEST
from .screening import HASTY, INATTENTIVE, Screened

_SIMULATED = "These answers are simulated. Nobody gave them, and they say nothing of the methods."


def notes(key: Key, screened: Screened, answers: Answers) -> list[str]:
    options, kept = key.options, screened.kept
    who = "simulated raters" if screened.simulated else "raters"
    hasty = f" and {screened.excluded(HASTY):,} {HASTY}" if options.min_seconds else ""
    found = [_SIMULATED] * screened.simulated + [
        f"{len(kept):,} of {len(screened.raters):,} {who} count; by rules fixed beforehand, "
        f"{screened.excluded(INATTENTIVE):,} {INATTENTIVE}{hasty}.",
        "The intervals resample raters as well as groups of pairs."
        if answers.panel.units() >= MIN_GROUPS
        else f"A study's intervals and tests need {MIN_GROUPS} raters and as many groups of pairs.",
    ]
    if screened.repeats:
        found.append(f"Later submissions by the same raters, left out: {screened.repeats:,}.")
    if screened.damaged:
        found.append(f"Damaged codes, left out: {screened.damaged:,}.")
    judged = [key.pairs[pair] for pair in sorted(set(answers.pairs))]
    if unseen := len(key.pairs) - len(judged):
        found.append(f"No rater who counts had {unseen:,} of the {len(key.pairs):,} pairs drawn.")
    effect = f"is rated {LOWEST}" if options.design == "rate" else "loses its line-up"
    found += [
        f"{method}: {count:,} of {len(judged):,} swaps failed, and each {effect}."
        for method in options.show
        if (count := sum(method in pair.failures for pair in judged))
    ]
    if options.design == "pick":
        found.append(
            f"Chance is a share of {100 / (options.choices or 1):.3g}%. Shares and Bradley–Terry "
            "scores (log strengths with a mean of 0) hold for these rivals alone."
        )
    return found


def statement(key: Key, screened: Screened, answers: Answers) -> str:
    options = key.options
    task = (
        f"rated every method's swap, one at a time, from {LOWEST} to {HIGHEST}"
        if options.design == "rate"
        else f"picked one of {options.choices} swaps, whose positions were balanced,"
    )
    pace = f", or took a median of under {options.min_seconds:g} s for an answer"
    failures = f"more than {options.allowed_failures}" if options.allowed_failures else "any"
    sentences = [
        *[_SIMULATED] * screened.simulated,
        f"We {'simulated' if screened.simulated else 'ran'} a user study with hifibench "
        f"{version('hifibench')} on {len(key.pairs):,} pairs, drawn with seed {options.seed} from "
        f"the protocol {key.protocol}.",
        f"Each rater had up to {min(options.per_rater, options.pairs):,} pairs in a random order, "
        f"saw the real faces but no method's name, and {task} for {', '.join(options.ask)}.",
        f"Raters were excluded if they failed {failures} of {options.checks} attention checks"
        f"{pace * bool(options.min_seconds)}.",
        *notes(key, screened, answers)[screened.simulated :],
    ]
    if options.design == "pick":
        sentences.append(
            "Bradley–Terry scores are maximum-likelihood fits by choix, with each pick as one "
            "choice from its line-up; replicates add a tenth of a pick for each method."
        )
    if answers.panel.units() >= MIN_GROUPS:
        sentences.append(
            f"Intervals are 95% expanded percentile intervals from {REPLICATES:,} resamples of "
            "Owen's pigeonhole bootstrap, or Wilson intervals at 0% and 100%."
        )
    return " ".join(sentences)
