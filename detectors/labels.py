"""Which of a classifier's outputs mean fake, going by the names in its configuration."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hifibench.core.errors import InputError, some, unknown
from hifibench.weights.hub import read_json

_FAKE = re.compile(
    "(deep)?fakes?|ai|aigc|artificial|synthetic|generated|manipulated|forged|forgery|tampered"
    "|(face)?swap(ped)?"
)
_REAL = re.compile("reals?|realism|human|hum|authentic|genuine|original|pristine|natural")
_EITHER = re.compile("(image|photo|picture|face|video)s?|deep")
_NOT = ("not", "non", "no")


@dataclass(frozen=True)
class Classes:
    """The logits that speak for each side. A side without any has a logit of 0."""

    fake: list[int]
    real: list[int]


def read_classes(config: Path, fake_labels: Sequence[str]) -> Classes:
    """Without `fake_labels`, every label must be plain: a guess could turn the scores round."""
    settings = read_json(config)
    named = settings.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}  # Transformers' default
    if not isinstance(named, dict) or set(named) != {str(n) for n in range(len(named))}:
        raise InputError(f"{config}: id2label must name the classes from 0 up")
    labels = [str(named[str(n)]) for n in range(len(named))]
    if settings.get("num_labels", len(labels)) != len(labels):
        raise InputError(f"{config}: id2label must name as many classes as num_labels says")
    if strange := [name for name in fake_labels if name not in labels]:
        raise InputError(f"{config}: fake_labels: {unknown('label', strange[0], labels)}")
    sides = [name in fake_labels if fake_labels else _means_fake(name) for name in labels]
    if None in sides or (len(sides) > 1 and len(set(sides)) == 1):
        shown = some(map(repr, labels), 4)
        raise InputError(
            f"{config}: cannot tell the fake classes from the real among {shown}. If this "
            "is a forgery detector, name the fake ones, and only those, in `fake_labels`"
        )
    fake, real = ([n for n, side in enumerate(sides) if side == wanted] for wanted in (True, False))
    problem = settings.get("problem_type")
    if problem == "multi_label_classification" and len(fake) == 1:
        return Classes(fake, [])  # each logit has a sigmoid of its own
    if problem not in (None, "single_label_classification") and (fake or problem == "regression"):
        raise InputError(f"{config}: its problem_type, {problem}, gives no one probability of fake")
    return Classes(fake, real)


def _means_fake(label: str) -> bool | None:
    words = re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", label).lower())
    negated = bool(words) and words[0] in _NOT
    words = [word for word in words[negated:] if not _EITHER.fullmatch(word)]
    for side, pattern in (True, _FAKE), (False, _REAL):
        if words and all(map(pattern.fullmatch, words)):
            return side != negated
    return None
