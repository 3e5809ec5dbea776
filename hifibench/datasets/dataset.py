"""What a dataset must do, and the pair table that it gives."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from ..cache.store import Cache
from ..core.arrays import Array
from ..core.errors import InputError, some, unknown
from ..core.files import children
from ..core.plugins import Plugin
from ..core.settings import Names, UserPath
from ..faces.face import Face
from ..media.frames import Frame
from ..weights.catalogue import Weighted
from .annotations import read_duplicates, read_landmarks

if TYPE_CHECKING:
    from ..faces.align import Points


@dataclass(frozen=True, slots=True)
class Pair:
    pair_id: str
    group: str  # pairs of one group are not independent
    source: Frame | None  # gives the identity; detectors need none
    target: Frame  # gives everything else
    source_identity: str | None
    target_identity: str
    slices: Mapping[str, str | None] = field(default_factory=dict)
    in_clip: bool = False  # its video's pairs are consecutive frames, to be scored as a video

    @property
    def frames(self) -> tuple[Frame, ...]:
        return (self.target, self.source) if self.source else (self.target,)

    @property
    def video(self) -> str | None:
        """The name of the swapped video that this pair is a frame of."""
        return self.slices.get("video")


@dataclass(frozen=True)
class Rules:
    """How the frames of a labelled set become scores. Signatures hold them."""

    face: Literal["all", "largest"]  # of all, a frame takes the highest score
    pooling: Literal["mean", "max"]  # of a video's probabilities
    faceless: Literal["drop", "half"]  # a video with no face to score
    aligned: Points | None = None  # the frames are crops with the landmarks at these shares


@dataclass(frozen=True)
class Labelling:
    """A labelled set's pairs are its frames, each as a target without a source."""

    rules: Rules
    is_fake: Array  # for each pair
    rows: Mapping[str, Array]  # the summary's rows, and whether each pair is in them


@dataclass(frozen=True)
class PairTable:
    dataset: Dataset
    pairs: list[Pair]
    notes: list[str]  # what every report should say about the data
    landmarks: Mapping[Frame, Face]  # each chooses a real frame's face, or stands in for it
    names_people: bool = True  # false where each file merely counts as its own person
    labelling: Labelling | None = None

    @property
    def has_sources(self) -> bool:
        return all(pair.source for pair in self.pairs)

    @property
    def has_clips(self) -> bool:
        return any(pair.in_clip for pair in self.pairs)


class Dataset(Plugin):
    family = "datasets"

    is_labelled: ClassVar[bool] = False  # it has its own fakes, and takes no methods

    root: UserPath | None = None
    people: Names = ()  # names, or ranges such as `001..040`
    duplicates: UserPath | None = None  # a table of `identity` and `same_as`
    landmarks: UserPath | None = None  # a table of `image`, `x1`, `y1` … `x5`, `y5`

    def groups(self, cache: Cache, notes: list[str]) -> Iterator[list[Pair]]:
        """Each group's pairs, in an order that depends on the data alone."""
        raise TypeError(f"{type(self).__name__} must define groups()")

    def names_people(self, pairs: Sequence[Pair]) -> bool:
        """Whether different identities can be trusted to be different people."""
        return True

    def parts(self) -> Collection[str]:
        """The names that --only and --skip may choose among."""
        return ()

    def with_parts(self, only: Collection[str], skip: Collection[str]) -> Self:
        return self

    def resources(self) -> list[Weighted]:
        """What `weights fetch` should get for this dataset."""
        return []

    def awaited(self) -> list[Weighted]:
        """The resources without which there is no pair table."""
        return []

    def fetch_splits(self) -> None:
        """Try to get what says which split each pair is in, if that is published apart."""

    @property
    def codec(self) -> str | None:
        """What the real frames have been through, if their files may not tell."""
        return None

    @property
    def folder(self) -> Path:
        return self.root or Path.cwd() / "data" / self.kind

    @property
    def origin(self) -> Path:
        """What a message about the pairs should name."""
        return self.folder

    def existing_folder(self) -> Path:
        if not children(self.folder):
            state = "is empty" if self.folder.is_dir() else "is not a folder"
            raise InputError(f"{self.folder} {state}; give the {self.kind} dataset with --data DIR")
        return self.folder

    def pair_table(self, cache: Cache, limit: int | None = None) -> PairTable:
        """All pairs, or the first whole groups that hold `limit` of them."""
        pairs: list[Pair] = []
        notes: list[str] = []
        for group in self.groups(cache, notes):
            if limit and len(pairs) >= limit:
                unit = "frames" if self.is_labelled else "pairs"
                notes.append(f"Partial: limited to the first {len(pairs):,} {unit}.")
                break
            pairs += group
        _check_names(pairs, self.origin)
        if self.duplicates:
            names = {n for p in pairs for n in (p.source_identity, p.target_identity) if n}
            people = read_duplicates(self.duplicates, names)
            pairs = _merge_people(pairs, people)
            merged = len(names) - len({people.get(name, name) for name in names})
            notes.append(f"{self.duplicates.name} merges {merged:,} identities with others.")
        frames = {frame for pair in pairs for frame in pair.frames} if self.landmarks else ()
        given = read_landmarks(self.landmarks, frames) if self.landmarks else {}
        if listed := sum(pair.target in given for pair in pairs):
            notes.append(
                f"{listed:,} targets have landmarks from a file, so their swaps need no face."
            )
        return PairTable(self, pairs, notes, given, self.names_people(pairs))

    def chosen(self, everyone: Iterable[str]) -> list[str]:
        """The sorted names that `people` keeps."""
        names = sorted(set(everyone))
        kept = set() if self.people else set(names)
        for entry in self.people:
            first, dots, last = entry.partition("..")
            if entry in names:
                kept.add(entry)
            elif dots:
                kept.update(
                    name
                    for name in names
                    if _rank(first or name) <= _rank(name) <= _rank(last or name)
                )
            else:
                raise InputError(f"dataset.people: {unknown('person', entry, names)}")
        return sorted(kept)


def _rank(name: str) -> str:
    """Orders the numbers in names by value, so that `1..20` holds 3 and not 100."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)


def _check_names(pairs: Sequence[Pair], folder: Path) -> None:
    if not pairs:
        raise InputError(f"{folder}: the dataset gives no pairs")
    for path in {str(frame.file) for pair in pairs for frame in pair.frames}:
        if re.search("[\ud800-\udfff]", path):
            raise InputError(f"{path!a}: this name is not UTF-8; rename it")
    counts = Counter(pair.pair_id for pair in pairs)
    if repeated := [name for name, times in counts.items() if times > 1]:
        raise InputError(f"{folder}: several pairs have the pair_id {some(repeated)}")


def _merge_people(pairs: Sequence[Pair], person: Mapping[str, str]) -> list[Pair]:
    return [
        replace(
            pair,
            source_identity=person.get(pair.source_identity or "", pair.source_identity),
            target_identity=person.get(pair.target_identity, pair.target_identity),
        )
        for pair in pairs
    ]
