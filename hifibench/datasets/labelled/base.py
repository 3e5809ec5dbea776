"""What a labelled set must do, and how its items become frames to score."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveInt, model_validator

from ...cache.store import Cache
from ...core.arrays import Array
from ...core.errors import InputError, some
from ...core.hashing import key_of
from ...core.settings import typed_name
from ...media.failures import Unreadable
from ...media.frames import Frame, MediaFile, count_lengths, hash_files
from ..dataset import Dataset, Labelling, Pair, PairTable, Rules

ALL = "all"
_PRESETS = {
    "deepfakebench": {"frames": 32, "face": "largest", "pooling": "mean", "faceless": "drop"},
    "sbi": {"frames": 32, "face": "all", "pooling": "mean", "faceless": "half"},
}
_COUNTED_AHEAD = 32  # videos, so that --limit need not open every video


@dataclass(frozen=True)
class Item:
    """A video, an image, or the frames that were extracted from one video."""

    name: str  # its path from the set's folder, with forward slashes
    files: tuple[MediaFile, ...]  # several only for extracted frames, in their order
    is_fake: bool
    method: str | None = None  # that made a fake
    group: str | None = None  # the person or source video that it shares with other items
    slices: Mapping[str, str | None] = field(default_factory=dict)  # such as `split`


class LabelledSet(Dataset):
    is_labelled = True

    preset: Literal["deepfakebench", "sbi"] | None = None  # defaults for the next four
    frames: PositiveInt = 32
    face: Literal["all", "largest"] = "all"
    pooling: Literal["mean", "max"] = "mean"
    faceless: Literal["drop", "half"] = "drop"

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, data: Any) -> Any:
        preset = data.get("preset") if isinstance(data, Mapping) else None
        return {**_PRESETS.get(preset, {}), **data} if isinstance(preset, str) else data

    @model_validator(mode="after")
    def _refuse_settings_of_pairs(self) -> Self:
        if self.duplicates or self.landmarks:
            raise ValueError("a labelled set takes neither duplicates nor landmarks")
        return self

    def items(self, notes: list[str]) -> list[Item]:
        """Those whose files are there. A copy that lacks some says so in a note."""
        raise TypeError(f"{type(self).__name__} must define items()")

    def rules(self) -> Rules:
        return Rules(self.face, self.pooling, self.faceless)

    def rows(self, pairs: Sequence[Pair], is_fake: Array) -> dict[str, Array]:
        """Everything and, if there are several methods, each one's fakes with all that is real."""
        methods = np.array([pair.slices["made_by"] or "" for pair in pairs])
        names = sorted(set(methods[is_fake].tolist()) - {""})
        if ALL in names and len(names) > 1:
            raise InputError(f"{self.origin}: '{ALL}' names the whole set; rename that method")
        several = len(set(methods[is_fake])) > 1
        own = {name: ~is_fake | (methods == name) for name in names} if several else {}
        return {ALL: np.ones(len(pairs), bool), **own}

    def names_people(self, pairs: Sequence[Pair]) -> bool:
        return False

    def pair_table(self, cache: Cache, limit: int | None = None) -> PairTable:
        table = super().pair_table(cache, limit)
        is_fake = np.array([pair.slices["label"] == "fake" for pair in table.pairs])
        labelling = Labelling(self.rules(), is_fake, self.rows(table.pairs, is_fake))
        return replace(table, labelling=labelling)

    def groups(self, cache: Cache, notes: list[str]) -> Iterator[list[Pair]]:
        groups: dict[str, list[Item]] = defaultdict(list)
        for item in _each_once(self.items(notes), notes):
            groups[item.group or item.name].append(item)
        turns = _turns({name: groups[name] for name in self.chosen(groups)})
        videos = [i.files[0] for turn in turns for _, i in turn if i.files[0].is_video]
        needed = counted = 0
        for turn in turns:
            if (needed := needed + sum(item.files[0].is_video for _, item in turn)) > counted:
                ahead = videos[counted : 2 * needed + _COUNTED_AHEAD]
                counted += len(ahead)
                hash_files(ahead, cache)
                count_lengths(ahead, cache)
            yield [pair for group, item in turn for pair in self._pairs(item, group, cache)]

    def _pairs(self, item: Item, group: str, cache: Cache) -> Iterator[Pair]:
        label, method = ("fake", item.method) if item.is_fake else ("real", None)
        slices = {**item.slices, "video": item.name, "label": label, "made_by": method}
        for frame in self._frames(item.files, cache):
            name = item.name if frame.index is None else f"{item.name}_{frame.index:04d}"
            yield Pair(name, group, None, frame, None, group, slices)

    def _frames(self, files: Sequence[MediaFile], cache: Cache) -> list[Frame]:
        if len(files) > 1:
            return [Frame(files[n], n) for n in spread_frames(len(files), self.frames)]
        if not files[0].is_video:
            return [Frame(files[0])]
        try:
            length = files[0].length(cache).frames
        except Unreadable:
            length = 0
        # A video that has no frame stays in the table, and weighs as much as any other.
        return [Frame(files[0], n) for n in spread_frames(length or self.frames, self.frames)]


def _turns(groups: Mapping[str, list[Item]]) -> list[list[tuple[str, Item]]]:
    """Groups in an order that looks random, a few at a time so that a limit keeps both labels."""
    names = sorted(groups, key=key_of)
    labels = {name: {item.is_fake for item in groups[name]} for name in names}
    real, fake, both = (
        [name for name in names if labels[name] == own] for own in ({False}, {True}, {False, True})
    )
    turns = zip_longest(both, real, fake)
    return [[(name, item) for name in turn if name for item in groups[name]] for turn in turns]


def located(folder: Path, name: str) -> Path:
    """A path as a table gives it."""
    return Path(os.path.normpath(folder / typed_name(name)))


def in_order(frames: Iterable[Path]) -> list[Path]:
    """By name, with 9.png before 10.png."""
    return sorted(frames, key=lambda path: (len(path.name), path.name))


def spread_frames(length: int, count: int) -> list[int]:
    """Evenly, with both ends, as DeepfakeBench and SBI take them; each at most once."""
    return sorted(set(np.linspace(0, length - 1, count, dtype=int).tolist()))


def _counts(items: Sequence[Item]) -> Counter[bool]:
    """By whether they are fake."""
    return Counter({item.name: item.is_fake for item in items}.values())


def surplus_note(name: str, items: Sequence[Item], real: int, fake: int) -> list[str]:
    """For a list with more videos than its makers', which is another release or another split."""
    found = _counts(items)
    note = (
        f"Not as published: this copy lists {found[False]:,} real and {found[True]:,} fake videos, "
        f"where {name} has {real:,} and {fake:,}. Papers' figures do not compare with these."
    )
    return [note] if found[False] > real or found[True] > fake else []


def partial_note(name: str, items: Sequence[Item], real: int, fake: int) -> list[str]:
    """For a copy with fewer videos than its makers give."""
    found = _counts(items)
    note = (
        f"Partial: {found[False]:,} of {name}'s {real:,} real videos, "
        f"and {found[True]:,} of its {fake:,} fakes."
    )
    return [note] if found[False] < real or found[True] < fake else []


def _each_once(items: Sequence[Item], notes: list[str]) -> list[Item]:
    """Lists that were made from pairs name a real video once for each of its fakes."""
    first: dict[tuple[MediaFile, ...], Item] = {}
    for item in sorted(items, key=lambda item: item.name):
        if first.setdefault(item.files, item).is_fake != item.is_fake:
            raise InputError(f"{item.name} is listed both as real and as fake")
    if len(first) < len(items):
        times = Counter(item.files for item in items)
        again = [item.name for files, item in first.items() if times[files] > 1]
        notes.append(f"Listed more than once, and counted once: {some(again)}.")
    return list(first.values())
