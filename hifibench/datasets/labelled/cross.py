"""Whichever published sets lie under one folder, each as a row of its own."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator

from ...cache.store import Cache
from ...core.arrays import Array
from ...core.errors import InputError
from ...core.progress import log
from ..dataset import Pair, Rules
from .base import LabelledSet
from .deepfakebench import PUBLISHED, DeepfakeBench, indexes_under
from .published import CelebDf, Dfd, Dfdc, Dfdcp, Ffiw, Uadfv
from .shipped import ShippedSet, folders_under, only_copy

_Kind = Literal["celeb-df", "dfd", "dfdc", "dfdcp", "ffiw", "uadfv"]
_Kinds = Annotated[tuple[_Kind, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
_READERS: dict[str, type[ShippedSet]] = {
    "celeb-df": CelebDf,
    "dfd": Dfd,
    "dfdc": Dfdc,
    "dfdcp": Dfdcp,
    "ffiw": Ffiw,
    "uadfv": Uadfv,
}


class CrossDataset(LabelledSet):
    sets: _Kinds = ()  # these must be there; by default, all that are
    without: _Kinds = ()
    compression: Literal["raw", "c23", "c40"] = "c23"  # of DFD

    def parts(self) -> Collection[str]:
        return _READERS.keys()

    def with_parts(self, only: Collection[str], skip: Collection[str]) -> Self:
        settings = {"sets": tuple(only) or self.sets, "without": (*self.without, *skip)}
        return self.model_copy(update=settings)

    @cached_property
    def _found(self) -> tuple[dict[str, LabelledSet], list[str]]:
        """The sets' videos or, where there are none, DeepfakeBench's crops; and notes."""
        if self.people:
            raise InputError("dataset.people: sets name people differently, so run one on its own")
        root, notes = self.existing_folder(), list[str]()
        kinds = [kind for kind in _READERS if kind in {*(self.sets or _READERS)} - {*self.without}]
        if not kinds:
            raise InputError("every set is left out")
        found = {kind: own for kind in kinds if (own := self._videos(kind, root, notes))}
        if not found and (found := self._crops(kinds, root)):
            notes.clear()
        absent = ", ".join(kind for kind in kinds if kind not in found)
        if absent and (self.sets or not found):
            raise InputError(
                " ".join([f"{root}: did not find {absent}.", *notes])
                + " For a set of your own, add --set dataset.kind=labelled"
            )
        log.info("Found %s.%s", ", ".join(found), f" Not there: {absent}." if absent else "")
        return found, notes

    def _settings(self, takes_compression: bool) -> dict[str, Any]:
        shared = {"frames", "face", "pooling", "faceless"}
        return self.model_dump(include=shared | {"compression"} if takes_compression else shared)

    def _videos(self, kind: str, root: Path, notes: list[str]) -> LabelledSet | None:
        reader = _READERS[kind](kind=kind, root=root, **self._settings(kind == "dfd"))
        folders = folders_under(root, reader.is_at)
        # A set that was asked for by name needs no proof.
        sure = [folder for folder in folders if reader.is_unmistakable(folder)]
        if not (folder := only_copy(reader.title, sure or (folders if self.sets else []))):
            return None
        if not any(item.files for item in reader.listed(folder)):
            notes.append(f"Left out: {folder.name} has no video of {kind}{reader.advice()}.")
            return None
        return reader.model_copy(update={"root": folder})

    def _crops(self, kinds: list[str], root: Path) -> dict[str, LabelledSet]:
        indexes, settings = indexes_under(root), self._settings(True)
        return {
            kind: DeepfakeBench(kind="deepfakebench", root=root, index=indexes[name], **settings)
            for name, (kind, _) in PUBLISHED.items()
            if kind in kinds and name in indexes
        }

    def rules(self) -> Rules:
        return next(iter(self._found[0].values())).rules()

    def rows(self, pairs: Sequence[Pair], is_fake: Array) -> dict[str, Array]:
        """No row pools them: its AUC would set one set's fakes against another's real videos."""
        sets = np.array([pair.slices["set"] for pair in pairs])
        return {kind: sets == kind for kind in self._found[0]}

    def groups(self, cache: Cache, notes: list[str]) -> Iterator[list[Pair]]:
        """One of each set at a time, and each set's in its own order, which decides intervals."""
        found, own_notes = self._found
        notes += own_notes
        for turn in zip_longest(*(own.groups(cache, notes) for own in found.values())):
            yield [
                _in_set(p, kind) for kind, own in zip(found, turn, strict=True) for p in own or ()
            ]


def _in_set(pair: Pair, kind: str) -> Pair:
    name, group = f"{kind}/{pair.pair_id}", f"{kind}/{pair.group}"
    slices = {**pair.slices, "video": f"{kind}/{pair.video}", "set": kind}
    return replace(pair, pair_id=name, group=group, target_identity=group, slices=slices)
