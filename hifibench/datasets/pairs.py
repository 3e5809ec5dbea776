"""The user's own pairs, listed in a CSV or Parquet table."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import cache as remember
from functools import partial
from pathlib import Path

from ..cache.store import Cache
from ..core.errors import InputError, Problems, some
from ..core.settings import UserPath, typed_name
from ..core.tables import Row, read_table
from ..media.frames import Frame, MediaFile
from .dataset import Dataset, Pair

COLUMNS = (
    "pair_id",
    "group",
    "source",
    "source_frame",
    "target",
    "target_frame",
    "source_identity",
    "target_identity",
)

_Locate = Callable[[str], tuple[MediaFile, str]]


class ListedPairs(Dataset):
    table: UserPath | None = None

    @property
    def folder(self) -> Path:
        """What the table's paths are relative to."""
        return self.root or (self.table.parent if self.table else super().folder)

    @property
    def origin(self) -> Path:
        return self.table or self.existing_folder() / "pairs.csv"

    def groups(self, cache: Cache, notes: list[str]) -> Iterator[list[Pair]]:
        path = self.origin
        rows = read_table(path, ["pair_id", "target"])
        if not rows:
            raise InputError(f"{path}: the table has no rows")
        _check_columns(path, rows)
        locate, pairs = remember(partial(_locate, os.path.normpath(self.folder))), []
        while rows:  # a row is let go as its pair is made, since tables can be long
            pairs.append(_pair(rows.pop(), locate))
        pairs.reverse()
        _check_pairs(path, pairs)
        names = {name for pair in pairs for name in (pair.source_identity, pair.target_identity)}
        kept = {*self.chosen(name for name in names if name), None}
        groups = defaultdict(list)
        for pair in pairs:
            if {pair.source_identity, pair.target_identity} <= kept:
                groups[pair.group].append(pair)
        yield from groups.values()


def _pair(row: Row, locate: _Locate) -> Pair:
    if re.search(r"[/\\\x00-\x1f]|^\.", row["pair_id"]):
        raise InputError(f"{row.place}: the pair_id '{row['pair_id']}' cannot name a file")
    target, target_identity = _side(row, "target", locate)
    source, source_identity = _side(row, "source", locate) if row["source"] else (None, None)
    if source and source.file.is_video and target.file.is_video:
        group = " & ".join(sorted(locate(row[role])[1] for role in ("source", "target")))
    else:
        group = row["target_identity"] or row["video"] or target_identity
    slices = {name: cell or None for name, cell in row.cells.items() if name not in COLUMNS}
    if row["split"]:
        slices["split"] = row["split"].lower()
    group = row["group"] or group
    return Pair(row["pair_id"], group, source, target, source_identity, target_identity, slices)


def _side(row: Row, role: str, locate: _Locate) -> tuple[Frame, str]:
    file, name = locate(row[role])
    if (index := row.index(f"{role}_frame")) is None and file.is_video:
        raise InputError(f"{row.place}: {row[role]} is a video, so it needs a {role}_frame")
    return Frame(file, index), row[f"{role}_identity"] or name


def _locate(folder: str, cell: str) -> tuple[MediaFile, str]:
    """A file, and its name from the folder. In text, since pathlib is slow for long tables."""
    path = os.path.normpath(os.path.join(folder, typed_name(cell)))  # noqa: PTH118
    inside = path.startswith(folder + os.sep)
    name = path[len(folder) + 1 :] if inside else os.path.relpath(path, folder)
    return MediaFile(Path(path)), name.replace(os.sep, "/")


def _check_columns(path: Path, rows: list[Row]) -> None:
    """Refuse what would quietly change which frames count as one person."""
    header = {name for row in rows for name in row.cells}
    absent = {"source_identity", "target_identity"} - header
    for name in sorted(header):
        spelt_out = re.sub(r"_(id|person|subject)$", "_identity", name)
        if name not in COLUMNS and (meant := get_close_matches(spelt_out, absent, n=1, cutoff=0.9)):
            raise InputError(f"{path}: is the column '{name}' meant to be '{meant[0]}'? Rename it")
    identities = (
        ("source_identity", "target_identity") if rows[0]["source"] else ("target_identity",)
    )
    for together in (("source",), ("group",), identities):
        gaps = [(row, name) for row in rows for name in together if not row[name]]
        if gaps and len(gaps) < len(rows) * len(together):
            row, name = gaps[0]
            raise InputError(
                f"{row.place}: no {name}; give {' and '.join(together)} in all rows or none"
            )


def _check_pairs(path: Path, pairs: list[Pair]) -> None:
    problems = Problems()
    files = dict.fromkeys(frame.file.path for pair in pairs for frame in pair.frames)
    if absent := [file for file in files if not file.is_file()]:
        problems.add(f"{path} names {len(absent)} files that are not there: {some(absent)}")
    owners: dict[Frame | None, str | None] = {}
    groups: dict[str | None, str] = {}
    for pair in pairs:
        if pair.video and groups.setdefault(pair.video, pair.group) != pair.group:
            raise InputError(f"{path}: the video {pair.video} is in several groups; give it one")
        for frame, name in (pair.source, pair.source_identity), (pair.target, pair.target_identity):
            if owners.setdefault(frame, name) != name:
                raise InputError(f"{path}: {frame} is both '{owners[frame]}' and '{name}'")
    problems.raise_any()
