"""Paths as a run folder states them: they say nothing of the machine or its user.

A path is written from the run folder, as `../../data/a.png`. Where that would spell out a home
folder, a user's name or the whole path, it starts at a folder that the protocol names, as
`…/data/a.png`. Only the cache knows what `…/data` stands for.
"""

import getpass
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache as remember
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from ..cache.store import Cache
from ..cache.table import CacheTable
from ..core.files import cache_root

_ELIDED = "…"
_ANYWHERE = "places"
_RELATIVE = ("./", "../")
_HOMES = {"home", "users"}
_START = re.compile(r"""(?<![^\s'"(])(?:/|[A-Za-z]:[/\\]|\\\\|\.\./)(?=\S)""")
_END = re.compile(r"""[/\\\s:;,'")]|\.?$""")
_WORD = re.compile(r"""\S.[^\s:;,'")]*""")


def is_path(value: Any) -> bool:
    """Whether a setting is a path, as a run or a run folder states it."""
    if not isinstance(value, str):
        return False
    return bool(_START.match(value)) or f"{value}/".startswith((*_RELATIVE, "//", f"{_ELIDED}/"))


class PathWriter:
    """Rewrites a run's paths for `folder`. Paths that differ stay different."""

    def __init__(self, folder: Path, protocol: dict[str, Any], data: Path | None) -> None:
        self._folder, self._data = _normal(folder), _normal(data or folder)
        self._users = _user_names()
        self._roots: dict[Path, str] = {}
        self._written: dict[str, str] = {}  # by the path as the run spells it
        self.places: dict[str, str] = {}  # what each written root stands for
        named = {str(self._data), str(cache_root().absolute()), *_paths_in(protocol)}
        for path in sorted(named, key=lambda path: (len(_normal(path).parts), path)):
            self._path(path)

    def value(self, value: Any) -> Any:
        """Of anything that JSON holds."""
        if isinstance(value, dict):
            return {key: self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        return self._text(value) if isinstance(value, str) else value

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        columns = {}
        for name in table.columns.difference(["method", "metric", "pair_id"], sort=False):
            cells = table[name]
            if pd.api.types.infer_dtype(cells) == "string" and cells.str.contains(r"[/\\]").any():
                write = self._text if name == "reason" else self._cell
                written = {cell: write(cell) for cell in cells.dropna().unique().tolist()}
                columns[name] = cells.map(written).astype(cells.dtype)
        return table.assign(**columns)

    def _cell(self, cell: str) -> str:
        """A cell that starts as a path is one to its end, spaces included."""
        if " & " in cell:  # a group that is named after its two videos
            return " & ".join(map(self._cell, cell.split(" & ")))
        if not _START.match(cell):
            return self._text(cell)
        folder, name = os.path.split(cell)
        return f"{self._path(folder)}/{name}"

    def _text(self, text: str) -> str:
        done, at = "", 0
        while start := _START.search(text, at):
            rest = text[start.start() :]
            # Where a path with spaces ends shows only by comparison with those that are known.
            heads = [rest[: end.start()] for end in _END.finditer(rest, 2)]
            known = [head for head in heads if head in self._written]
            path = max([*known, _WORD.findall(rest)[0]], key=len)
            done += text[at : start.start()] + self._path(path)
            at = start.start() + len(path)
        return done + text[at:]

    def _path(self, spelt: str) -> str:
        if spelt not in self._written:
            path = _normal(self._data / spelt)  # a pair table names files from there
            self._written[spelt] = self._under_a_root(path) or self._new_root(path)
        return self._written[spelt]

    def _under_a_root(self, path: Path) -> str | None:
        for root in (path, *path.parents[:-1]):
            if root in self._roots:
                below = path.parts[len(root.parts) :]
                private = self._is_private(root.name, below)
                return None if private else "/".join([self._roots[root], *below])
        return None

    def _new_root(self, path: Path) -> str:
        shared = next(
            (p for p in (path, *path.parents[:-1]) if self._folder.is_relative_to(p)), None
        )
        below = path.parts[len(shared.parts) :] if shared else ()
        if shared and not self._is_private(shared.name, below):
            climb = [".."] * (len(self._folder.parts) - len(shared.parts))
            written = "/".join([*(climb or ["."]), *below])
        else:
            private = self._is_private(path.parent.name, [path.name])
            written = stem = f"{_ELIDED}/{'folder' if private else path.name or 'folder'}"
            for number in range(2, len(self.places) + 3):
                if written not in self.places:
                    break
                written = f"{stem}~{number}"
        self._roots[path], self.places[written] = written, str(path)
        return written

    def _is_private(self, above: str, names: Sequence[str]) -> bool:
        """Whether the way down from the folder `above` through `names` tells who is at home."""
        enters_a_home = any(name.lower() in _HOMES for name in [above, *names][:-1])
        return enters_a_home or any(map(self._users.search, names))


def keep_places(places: dict[str, str], folder: Path, record: bytes, cache: Cache) -> None:
    """So that the run with this run.json finds its files on this machine, wherever it is moved."""
    with suppress(OSError):  # a finished run is worth more than this
        table = _places_table(record, cache)
        for key in str(_normal(folder)), _ANYWHERE:  # two runs can have the very same record
            table.put(key, json.dumps(places).encode())
        table.flush()


def located(paths: pd.Series[str], folder: Path, record: bytes) -> pd.Series[str]:
    """Written paths as they open on this machine. Those that it does not know keep their `…`."""
    table = _places_table(record, Cache())
    places = json.loads(table.get(str(_normal(folder))) or table.get(_ANYWHERE) or "{}")

    @remember
    def place(written: str) -> str:
        path = PurePosixPath(written)
        for root in (path, *path.parents):
            known = places.get(str(root)) or places.get(f"./{root}")
            if known and Path(known).exists():
                return str(Path(known, path.relative_to(root)))
        if f"{written}/".startswith(_RELATIVE):
            return os.path.normpath(_normal(folder) / written)
        return written

    def file(written: str) -> str:
        parent, _, name = written.rpartition("/")
        return place(parent) + os.sep + name if parent else written

    return paths.map(file, na_action="ignore").astype("string")


def _places_table(record: bytes, cache: Cache) -> CacheTable:
    return cache.table("places", record.decode())


def _paths_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        items: Iterable[Any] = value.values() if isinstance(value, dict) else value
        for item in items:
            yield from _paths_in(item)
    elif isinstance(value, str) and Path(value).is_absolute():
        yield value


def _normal(path: str | Path) -> Path:
    """Absolute, without `..`. Links stay where they can, since their names are the user's own."""
    path = Path(path).absolute()
    if ".." not in path.parts:
        return path
    last = len(path.parts) - path.parts[::-1].index("..")
    return Path(*path.parts[:last]).resolve().joinpath(*path.parts[last:])


def _user_names() -> re.Pattern[str]:
    names = {os.path.expanduser("~").rstrip("/\\").rpartition(os.sep)[2]}  # noqa: PTH111
    with suppress(KeyError, OSError):  # a container's user may have no name
        names.add(getpass.getuser())
    choices = "|".join(re.escape(name or "~") for name in names)
    return re.compile(f"(?<![a-z])(?:{choices})(?![a-z])", re.IGNORECASE)
