"""Datasets of still images, paired by the people's sorted order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import PositiveInt

from ..cache.store import Cache
from ..core.errors import InputError, some
from ..media.frames import Frame, MediaFile
from .dataset import Dataset, Pair


@dataclass(frozen=True)
class Person:
    targets: Sequence[Path]
    sources: Sequence[Path]
    slices: Mapping[str, str | None] = field(default_factory=dict)


class PeopleDataset(Dataset):
    pairing: Literal["next", "reverse", "halves"] = "next"  # halves: targets first, then sources
    partners: PositiveInt = 1  # sources for each target: the paired person and those after
    images: PositiveInt | None = None  # the first so many of each person
    count: PositiveInt | None = None  # the first so many people; fewer is labelled partial

    def everyone(self) -> Mapping[str, Person]:
        raise TypeError(f"{type(self).__name__} must define everyone()")

    def left_out(self, people: Mapping[str, Person]) -> list[Path]:
        """Pictures in the dataset's folder that belong to none of these people."""
        return []

    def notes_on(self, people: Mapping[str, Person]) -> list[str]:
        if not (paths := [path.relative_to(self.folder) for path in self.left_out(people)]):
            return []
        return [f"{len(paths):,} pictures are left out, for their suffix or depth: {some(paths)}."]

    def groups(self, cache: Cache, notes: list[str]) -> Iterator[list[Pair]]:
        people = self.everyone()
        notes += self.notes_on(people)
        names = self.chosen(people)[: self.count]
        if len(names) < (
            least := 2 * self.partners if self.pairing == "halves" else self.partners + 1
        ):
            raise InputError(f"{self.folder}: pairing needs {least} people, but found {len(names)}")
        if self.count and len(names) < self.count:
            notes.append(f"Partial: {len(names):,} of {self.count:,} people.")
        for position, name in enumerate(
            names[: len(names) // 2] if self.pairing == "halves" else names
        ):
            partners = [names[other] for other in self._partners(position, len(names))]
            targets = people[name].targets[: self.images]
            yield [
                Pair(
                    pair_id=f"{name}_{partner}" + (f"_{k:02d}" if len(targets) > 1 else ""),
                    group=name,
                    source=Frame(MediaFile(sources[k % len(sources)])),
                    target=Frame(MediaFile(target)),
                    source_identity=partner,
                    target_identity=name,
                    slices=people[name].slices,
                )
                for partner in partners
                for sources in [people[partner].sources[: self.images]]
                for k, target in enumerate(targets)
            ]

    def _partners(self, position: int, total: int) -> list[int]:
        if self.pairing == "halves":
            return [total // 2 + (position + step) % (total // 2) for step in range(self.partners)]
        first = position + 1 if self.pairing == "next" else _reversed(position, total)
        others = ((first + step) % total for step in range(self.partners + 1))
        return [other for other in others if other != position][: self.partners]


def _reversed(position: int, total: int) -> int:
    """Face i, from one, takes face N − i. Faces N/2 and N would take themselves, so they trade."""
    partner = (total - 2 - position) % total
    return partner if partner != position else position + total // 2
