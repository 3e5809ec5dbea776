"""What decides a plug-in's output besides its settings: its code, and the files that they name."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..core.files import walk
from ..core.hashing import key_of
from ..core.plugins import Plugin
from .code import code_key
from .store import Cache


def plugin_code(plugin: Plugin) -> str:
    """For cache keys only: a signature must outlast a refactoring."""
    parts = [value for value in _values(plugin) if isinstance(value, Plugin)]
    classes = [base for part in parts for base in type(part).__mro__ if issubclass(base, Plugin)]
    return key_of(
        code_key(*sorted({base.__module__ for base in classes})),
        [type(part).__qualname__ for part in parts],
    )


def named_files(plugin: Plugin, cache: Cache) -> dict[str, str]:
    """For each setting of another package's that names files or folders, a hash of their content.

    hifibench's own settings are left out, since the code that reads those files hashes them.
    """
    own = next(base for base in type(plugin).__mro__ if base.__module__.startswith("hifibench."))
    assert issubclass(own, Plugin)
    found = {}
    for name in type(plugin).model_fields.keys() - own.model_fields.keys():
        if paths := [path for value in _values(getattr(plugin, name)) if (path := _path(value))]:
            others = [
                str(v) for v in _values(getattr(plugin, name)) if _is_plain(v) and not _path(v)
            ]
            found[name] = key_of([_content(path, cache) for path in paths], others)
    return found


def _values(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, BaseModel):
        value = [getattr(value, name) for name in type(value).model_fields]
    elif isinstance(value, Mapping):
        value = list(value.items())
    for inner in value if isinstance(value, list | tuple) else ():
        yield from _values(inner)


def _is_plain(value: Any) -> bool:
    return not isinstance(value, BaseModel | Mapping | list | tuple)


def _path(value: Any) -> Path | None:
    """Text counts if a file has that name, or a folder that is not merely around the run."""
    with suppress(OSError, ValueError, RuntimeError):
        if isinstance(value, str | Path) and str(value):
            path = Path(value).expanduser()
            if path.is_file() or (path.is_dir() and not Path.cwd().is_relative_to(path.resolve())):
                return path.absolute()
    return None


def _content(path: Path, cache: Cache) -> Any:
    if path.is_file():
        return cache.media_digest(path)
    files = [file for file in walk(path) if file.is_file() and file.suffix != ".pyc"]
    return [(file.relative_to(path).as_posix(), cache.media_digest(file)) for file in files]
