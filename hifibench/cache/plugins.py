"""What decides a plug-in's output besides its settings: its code, and the files that they name."""

import uuid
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


def plugin_key(plugin: Plugin, cache: Cache) -> str:
    """For cache keys only: a signature must outlast a refactoring."""
    return key_of(plugin_code(plugin), named_files(plugin, cache))


def plugin_code(plugin: Plugin) -> str:
    parts = [value for value in _values(plugin) if isinstance(value, Plugin)]
    classes = [base for part in parts for base in type(part).__mro__ if issubclass(base, Plugin)]
    return key_of(
        code_key(*sorted({base.__module__ for base in classes})),
        [type(part).__qualname__ for part in parts],
    )


def named_files(plugin: Plugin, cache: Cache, signed: bool = False) -> dict[str, str]:
    """For each setting of another package's that names files or folders, a hash of their content.

    A cache key takes whatever may be a path. What is `signed` must not depend on where the run
    starts, so it takes only what surely is one. hifibench's own settings are left out, since the
    code that reads those files hashes them.
    """
    own = next(base for base in type(plugin).__mro__ if base.__module__.startswith("hifibench."))
    assert issubclass(own, Plugin)
    found = {}
    for name in type(plugin).model_fields.keys() - own.model_fields.keys():
        values = [(v, _path(v, signed)) for v in _values(getattr(plugin, name)) if _is_plain(v)]
        if any(path for _, path in values):
            found[name] = key_of([_content(p, cache) if p else str(v) for v, p in values])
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


def _path(value: Any, surely: bool) -> Path | None:
    if not isinstance(value, str | Path) or not str(value):
        return None
    with suppress(OSError, ValueError, RuntimeError):
        path = Path(value).expanduser()
        bare_word = isinstance(value, str) and not (path.suffix or "/" in value)
        if path.exists() and not (surely and (bare_word or _holds_the_run(path))):
            return path.absolute()
    return None


def _holds_the_run(path: Path) -> bool:
    return Path.cwd().is_relative_to(path.resolve())


def _content(path: Path, cache: Cache) -> Any:
    if _holds_the_run(path):  # and so its data and output too: nothing can be reused
        return uuid.uuid4().hex
    files = [path] if path.is_file() else [*walk(path)] if path.is_dir() else []
    return [
        (file.relative_to(path).as_posix(), cache.digest(file))
        for file in files
        if file.is_file() and file.suffix not in (".pyc", ".log")
    ]
