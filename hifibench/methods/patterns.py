"""Patterns for the names of results, and those that could have given a name."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import PurePosixPath

from ..core.errors import unknown
from ..datasets.dataset import Pair
from ..media.containers import VIDEO_SUFFIXES
from ..media.frames import Frame
from ..media.images import PICTURE_SUFFIXES

SUFFIXES = VIDEO_SUFFIXES | PICTURE_SUFFIXES
FRAME = "{frame}"
_FIELDS = ("source", "target", "pair_id", "frame")
_NOT_IN_NUMBER = "(?!(?<=[0-9])[0-9])"
_FIELD = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Names:
    """What a pair's result is called: as a picture, and as a video or numbered frames."""

    picture: str
    clip: str


def normal(name: str) -> str:
    """macOS stores accents as separate characters."""
    return unicodedata.normalize("NFC", name)


def checked_pattern(pattern: object) -> str:
    if not isinstance(pattern, str):
        raise ValueError('must be text. In YAML, quote one that starts with a brace: "{target}"')
    pattern = normal(pattern).replace("\\", "/").removeprefix("./")
    pattern = re.sub(r"\{frame:\d*d?\}", FRAME, pattern)  # any padding matches
    fields = _FIELD.findall(pattern)
    for field in set(fields).difference(_FIELDS):
        raise ValueError(unknown("field", field, _FIELDS))
    if not fields or fields.count("frame") > 1:
        raise ValueError("needs {source}, {target} or {pair_id}, and {frame} at most once")
    if (suffix := PurePosixPath(pattern).suffix).lower() in SUFFIXES:
        raise ValueError(f"is a path without its suffix; leave out {suffix}")
    return pattern


def names_of(pair: Pair, pattern: str) -> Names:
    """`{frame}` stays in them. To a video and its frames, `{pair_id}` is the video's name."""
    values = _people(pair) | {"frame": FRAME}

    def filled(pair_id: str) -> str:
        own = values | {"pair_id": pair_id}
        return normal(_FIELD.sub(lambda field: own.get(field[1], field[0]), pattern))

    return Names(filled(pair.pair_id), filled(pair.video or pair.pair_id))


def tail(path: str, depth: int) -> str:
    return "/".join(path.split("/")[-depth:])


def numberings(name: str) -> Iterator[tuple[str, int]]:
    """Each number in a name as a frame's, after the name with `{frame}` in its place."""
    for digits in re.finditer("[0-9]+", name):
        yield name[: digits.start()] + FRAME + name[digits.end() :], int(digits[0])


def patterns_behind(paths: Iterable[str], pairs: Iterable[Pair]) -> Iterator[str]:
    """Each way to read each path as some pair's name. Most fit that one file alone."""
    readings: dict[tuple[tuple[str, str], ...], bool] = {}
    for pair in pairs:
        people = tuple((normal(name), field) for field, name in _people(pair).items())
        ids = {((normal(name), "pair_id"),) for name in (pair.pair_id, pair.video) if name}
        for reading in (people, *zip(people), *sorted(ids)):
            readings[reading] = pair.target.index is not None
    for path, (reading, has_frames) in product(paths, readings.items()):
        if all(name in path for name, _ in reading):
            fields = dict(reading)
            either = "|".join(map(re.escape, sorted(fields, key=len, reverse=True)))
            parts = re.split(f"{_NOT_IN_NUMBER}({either}){_NOT_IN_NUMBER}", path)
            parts[1::2] = [f"{{{fields[name]}}}" for name in parts[1::2]]
            whole = "".join(parts)
            for pattern in (tail(whole, depth + 1) for depth in range(whole.count("/") + 1)):
                if all(f"{{{field}}}" in pattern for field in fields.values()):
                    yield pattern
                    yield from (own for own, _ in numberings(pattern) if has_frames)


def _people(pair: Pair) -> dict[str, str]:
    sides = {
        "source": (pair.source_identity, pair.source),
        "target": (pair.target_identity, pair.target),
    }
    return {role: _person(name, frame) for role, (name, frame) in sides.items() if name and frame}


def _person(identity: str, frame: Frame) -> str:
    """Where a table names nobody, each file is an identity, and goes by its stem."""
    path = frame.file.path
    return path.stem if identity.rpartition("/")[2] == path.name else identity
