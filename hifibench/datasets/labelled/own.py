"""The user's own real and fake items, in a table or in folders called real and fake."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator

from ...core.errors import InputError, some, unknown
from ...core.files import walk
from ...core.settings import UserPath
from ...core.tables import Row, read_table
from ...media.containers import VIDEO_SUFFIXES
from ...media.frames import MediaFile
from ...media.images import PICTURE_SUFFIXES
from ..folder import images_in
from .base import Item, LabelledSet, in_order, located

_COLUMNS = ("path", "label", "method", "group")
_TAKEN = re.compile(r"video|pair_id|made_by|(source|target)(_(frame|identity|faces|confidence))?")
_LABEL_FOLDER = re.compile(r"(?:[01]_)?(real|fake)", re.IGNORECASE)
_SPLITS = ("train", "val", "valid", "validation", "test")


def _spelling(label: object) -> str:
    """pandas saves 1 as 1.0, and spreadsheets true as TRUE."""
    return str(label).lower().removesuffix(".0")


class Labelled(LabelledSet):
    table: UserPath | None = None
    fake_label: Annotated[str, BeforeValidator(_spelling)] | None = None  # of a table's two
    split: str | None = None  # by default, every item
    # What the folders inside real/ and fake/ are. By default, methods if only fake/ has them.
    subfolders: Literal["methods", "videos"] | None = None

    @property
    def folder(self) -> Path:
        """What the table's paths are relative to."""
        return self.root or (self.table.parent if self.table else super().folder)

    @property
    def origin(self) -> Path:
        return self.table or self.folder

    def items(self, notes: list[str]) -> list[Item]:
        items = self._listed(self.table) if self.table else self._in_folders(notes)
        splits = sorted({split for item in items if (split := item.slices.get("split"))})
        if self.split is None:
            if len(splits) > 1:
                notes.append(f"The splits {some(splits, 5)} are pooled; dataset.split keeps one.")
            return items
        if self.split.lower() not in splits:
            raise InputError(f"dataset.split: {unknown('split', self.split, splits)}")
        return [item for item in items if item.slices.get("split") == self.split.lower()]

    def _listed(self, table: Path) -> list[Item]:
        if not (rows := read_table(table, ["path", "label"])):
            raise InputError(f"{table}: the table has no rows")
        if taken := [name for row in rows for name in row.cells if _TAKEN.fullmatch(name)]:
            raise InputError(
                f"{table}: rename the column '{taken[0]}', since run folders use that name. "
                "Related items share a `group`; a video's frames are one `path`, their folder."
            )
        fake = self._fake_label(table, sorted({_spelling(row["label"]) for row in rows}))
        items = [self._item(row, _spelling(row["label"]) == fake) for row in rows]
        if absent := [row for row, item in zip(rows, items, strict=True) if not item.files]:
            raise InputError(
                f"{absent[0].place}: {self.folder} has no video, image or folder of frames "
                f"called {some(row['path'] for row in absent)}"
            )
        return items

    def _fake_label(self, table: Path, labels: list[str]) -> str:
        if set(labels) <= {"real", "fake"} and self.fake_label in (None, "fake"):
            return "fake"
        if len(labels) > 2:
            raise InputError(f"{table}: needs two labels, real and fake; it has {some(labels, 5)}")
        if self.fake_label not in labels or self.fake_label == "real":
            raise InputError(
                f"{table}: its labels are {' and '.join(labels)}, and sets differ in which is "
                "fake. Say which with --set dataset.fake_label=LABEL, or write real and fake."
            )
        return self.fake_label

    def _item(self, row: Row, is_fake: bool) -> Item:
        path = located(self.folder, row["path"])
        files = in_order(images_in(path)) if path.is_dir() else [path] * path.is_file()
        slices = {name: cell or None for name, cell in row.cells.items() if name not in _COLUMNS}
        if row["split"]:
            slices["split"] = row["split"].lower()
        name = os.path.relpath(path, self.folder).replace(os.sep, "/")
        method, group = row["method"] or None, row["group"] or None
        return Item(name, tuple(map(MediaFile, files)), is_fake, method, group, slices)

    def _in_folders(self, notes: list[str]) -> list[Item]:
        root, suffixes = self.existing_folder(), {*PICTURE_SUFFIXES, *VIDEO_SUFFIXES}
        media = [path for path in walk(root) if path.suffix.lower() in suffixes]
        places = {path: place for path in media if (place := _place(path, root))}
        if len({place.is_fake for place in places.values()}) < 2:
            raise InputError(
                f"{root}: needs videos or images in folders called real and fake, or else a "
                "table of path and label: --set dataset.table=FILE"
            )
        if outside := [path.relative_to(root) for path in media if path not in places]:
            notes.append(f"In neither real/ nor fake/, and left out: {some(outside)}.")
        reals, fakes = (
            [len(p.below) for p in places.values() if p.is_fake == fake] for fake in (False, True)
        )
        by_method = self.subfolders == "methods" or min(fakes) > max(reals)
        if not (by_method or self.subfolders) and max(reals + fakes):
            notes.append(
                "The folders inside real/ and fake/ are not taken for methods or for videos; "
                "dataset.subfolders can say which they are."
            )
        items = [_item_at(path, root, place, by_method) for path, place in places.items()]
        return _as_videos(items) if self.subfolders == "videos" else self._grouped(items)

    def _grouped(self, items: Sequence[Item]) -> list[Item]:
        """A folder's pictures may be of one video, and a folder under both labels of one person."""
        reals, fakes = ({i.group for i in items if i.is_fake == fake} for fake in (False, True))
        return [
            item
            if (item.group in reals and item.group in fakes)
            or not (item.files[0].is_video or self.subfolders)
            else replace(item, group=None)
            for item in items
        ]


class _Place(NamedTuple):
    is_fake: bool
    above: tuple[str, ...]  # the folders around real/ or fake/
    below: tuple[str, ...]  # and those inside it


def _place(path: Path, root: Path) -> _Place | None:
    folders = path.relative_to(root).parts[:-1]
    labels = {n: m[1].lower() for n, f in enumerate(folders) if (m := _LABEL_FOLDER.fullmatch(f))}
    if len(set(labels.values())) > 1:
        raise InputError(f"{path} lies under both real and fake; list the labels in a table")
    if not labels:
        return None
    depth = max(labels)
    return _Place(labels[depth] == "fake", folders[:depth], folders[depth + 1 :])


def _item_at(path: Path, root: Path, place: _Place, by_method: bool) -> Item:
    method, below = None, place.below
    if by_method and place.is_fake and below:
        method, below = below[0], below[1:]
    split = next((name.lower() for name in place.above if name.lower() in _SPLITS), None)
    folder = "/".join(name for name in place.above if name.lower() not in _SPLITS)
    slices = {name: value for name, value in (("split", split), ("folder", folder)) if value}
    name = path.relative_to(root).as_posix()
    return Item(name, (MediaFile(path),), place.is_fake, method, "/".join(below) or None, slices)


def _as_videos(items: Sequence[Item]) -> list[Item]:
    """The pictures of each subfolder become one item."""
    frames: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        is_frame = item.group and not item.files[0].is_video
        frames[item.name.rpartition("/")[0] if is_frame else item.name].append(item)
    return [
        replace(
            own[0],
            name=name,
            files=tuple(map(MediaFile, in_order(item.files[0].path for item in own))),
        )
        for name, own in frames.items()
    ]
