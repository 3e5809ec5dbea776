"""The user's own pairs, listed in a CSV or Parquet table."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from functools import cache as remember
from functools import partial
from pathlib import Path

from ..cache.store import Cache
from ..core.errors import InputError, some
from ..core.settings import UserPath, typed_name
from ..core.tables import Row, read_table
from ..media.frames import Frame, MediaFile
from ..media.images import PICTURE_SUFFIXES
from .clips import with_frames_of_clips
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

# What else people call the identity columns, as in src_id, idTarget and person.
_ROLES = {"source_identity": "source|src", "target_identity": "target|tgt|trg|tar|dst|dest"}
_PERSON = "(identity|person|subject|subj|actor|speaker)(id|name)?"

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
        _check_spellings(rows)
        locate, pairs = remember(partial(_locate, os.path.normpath(self.folder))), []
        rows.reverse()
        while rows:  # a row is let go as its pair is made, since tables can be long
            pairs.append(_pair(rows.pop(), locate))
        _check_files(path, pairs)
        pairs = with_frames_of_clips(pairs, cache, notes)
        _check_pairs(path, pairs)
        names = {name for pair in pairs for name in (pair.source_identity, pair.target_identity)}
        kept = {*self.chosen(name for name in names if name), None}
        groups = defaultdict(list)
        for pair in pairs:
            if {pair.source_identity, pair.target_identity} <= kept:
                groups[pair.group].append(pair)
        yield from groups.values()

    def names_people(self, pairs: Sequence[Pair]) -> bool:
        """Not if the names are those of files, or if no source has a target's name."""
        name, file = Path(pairs[0].target_identity), pairs[0].target.file.path
        if name.name == file.name or name.suffix.lower() in PICTURE_SUFFIXES:
            return False
        sources = {pair.source_identity for pair in pairs}
        return sources == {None} or any(pair.target_identity in sources for pair in pairs)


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
    is_clip = target.index is None and _is_sequence(target.file)
    if is_clip and row["video"] not in ("", row["pair_id"]):
        raise InputError(f"{row.place}: a clip is named by its pair_id; rename the column 'video'")
    identities = source_identity, target_identity
    return Pair(row["pair_id"], group, source, target, *identities, slices, is_clip)


def _is_sequence(file: MediaFile) -> bool:
    return file.is_video or (
        file.path.suffix.lower() not in PICTURE_SUFFIXES and file.path.is_dir()
    )


def _side(row: Row, role: str, locate: _Locate) -> tuple[Frame, str]:
    file, name = locate(row[role])
    if (index := row.index(f"{role}_frame")) is None and role == "source" and file.is_video:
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
    for name in sorted(header.difference(COLUMNS)):
        if (meant := _identity_column(name)) and meant not in header:
            raise InputError(f"{path}: is the column '{name}' meant to be '{meant}'? Rename it")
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


def _identity_column(name: str) -> str | None:
    """The identity column that a header looks like."""
    letters, word = re.sub("[^a-z]", "", name), f"({_PERSON}|id)"
    for column, role in _ROLES.items():
        if re.fullmatch(f"({role}){word}|{word}({role})", letters):
            return column
    if re.fullmatch(_PERSON, letters):
        return "target_identity"
    return next(iter(get_close_matches(name, _ROLES, n=1, cutoff=0.9)), None)


def _check_spellings(rows: list[Row]) -> None:
    """Refuse names that a spreadsheet, pandas or a file system has made into two people."""
    first_rows: dict[str, Row] = {}
    for row in rows:
        for column in _ROLES:
            first_rows.setdefault(row[column], row)
    spellings: dict[str, str] = {}
    for name, row in first_rows.items():
        folded = unicodedata.normalize("NFKC", name).casefold()
        plain = re.sub(r"(?<![0-9.])0+(?=[0-9])|(?<=[0-9])\.0+$", "", folded)
        if (other := spellings.setdefault(plain, name)) != name:
            raise InputError(
                f"{row.place}: the identities {other!a} and {name!a} differ only in spelling; "
                "give one person one name, and two people clearly different ones"
            )


def _check_files(path: Path, pairs: list[Pair]) -> None:
    frames = (f for pair in pairs for f in pair.frames if not (pair.in_clip and f is pair.target))
    files = dict.fromkeys(frame.file.path for frame in frames)
    clips = dict.fromkeys(pair.target.file.path for pair in pairs if pair.in_clip)
    if absent := [f for f in files if not f.is_file()] + [c for c in clips if not c.exists()]:
        raise InputError(f"{path} names {len(absent)} files that are not there: {some(absent)}")


def _check_pairs(path: Path, pairs: list[Pair]) -> None:
    owners: dict[Frame | None, str | None] = {}
    groups: dict[str | None, str] = {}
    for pair in pairs:
        if pair.video and groups.setdefault(pair.video, pair.group) != pair.group:
            raise InputError(f"{path}: the video {pair.video} is in several groups; give it one")
        for frame, name in (pair.source, pair.source_identity), (pair.target, pair.target_identity):
            if owners.setdefault(frame, name) != name:
                raise InputError(f"{path}: {frame} is both '{owners[frame]}' and '{name}'")
