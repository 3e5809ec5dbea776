"""Keys for code: its source, the source that it imports, and the libraries that those use."""

import ast
import hashlib
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import distribution, packages_distributions
from importlib.util import find_spec, resolve_name
from pathlib import Path

from .. import IMPORTED_AT
from ..core.hashing import key_of
from ..core.libraries import LIBRARIES, library_version

_OWN = "hifibench"
_PLUMBING = (f"{_OWN}.core", f"{_OWN}.cache")
_imports_seen: dict[int, tuple[object, str]] = {}


def code_key(*modules: str) -> str:
    """Changes with any edit or upgrade that could move what these modules compute.

    Imports are followed wherever they stand in a file, and nothing is imported.
    """
    parts: dict[str, object] = {}
    homes = {name.partition(".")[0] for name in modules}
    folders = [str(path.parent) for name in modules if (path := _source(name, []))]
    waiting = [(name, True) for name in modules]
    while waiting:
        name, from_plugin = waiting.pop()
        top = name.partition(".")[0]
        if name in parts or name == _OWN or name.startswith(_PLUMBING):
            continue
        if top in LIBRARIES:
            parts[top] = library_version(LIBRARIES[top])
        elif top in sys.stdlib_module_names or (top != _OWN and not from_plugin):
            continue
        elif top not in (_OWN, *homes) and (installed := _installed(top)):
            parts[top] = installed
        elif path := _source(name, folders):
            parts[name], imports = _read(name, path, changed_at := path.stat().st_mtime_ns)
            if IMPORTED_AT < changed_at <= time.time_ns():  # an earlier text may be what runs
                parts[name] = parts[name], _import_of(name)
            waiting += [(imported, top != _OWN) for imported in imports]
        elif name in modules:  # typed into a notebook, so that it may be another each time
            parts[name] = uuid.uuid4().hex
    return key_of(parts)


def _import_of(name: str) -> str:
    """Tells this process's present import of a module from any other, and from a reload."""
    spec = getattr(sys.modules.get(name), "__spec__", None) or object()
    return _imports_seen.setdefault(id(spec), (spec, uuid.uuid4().hex))[1]


def _source(name: str, folders: list[str]) -> Path | None:
    if name in sys.modules:
        origin = getattr(sys.modules[name], "__file__", None)
    else:
        origin = (spec := _spec(name, folders)) and spec.origin
    return Path(origin) if origin and Path(origin).is_file() else None


def _spec(name: str, folders: list[str]) -> ModuleSpec | None:
    """`folders` are searched too, since plug-ins often add their own to the path as they load."""
    with suppress(ImportError, KeyError, ValueError):
        if "." not in name or name in sys.modules:
            return find_spec(name) or PathFinder.find_spec(name, folders)
        if (parent := _spec(name.rpartition(".")[0], folders)) and (
            places := parent.submodule_search_locations
        ):
            return PathFinder.find_spec(name.rpartition(".")[2], list(places))
    return None


@cache
def _read(name: str, path: Path, changed_at: int) -> tuple[str, list[str]]:
    content = path.read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    try:
        return digest, [package or name, *_imports(ast.parse(content).body, package)]
    except SyntaxError, ValueError:  # a compiled module
        return digest, []


def _imports(statements: list[ast.stmt], package: str) -> Iterator[str]:
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                yield (module := resolve_name("." * node.level + (node.module or ""), package))
                if not (
                    module.partition(".")[0] == _OWN and node.module
                ):  # the names may be modules
                    yield from (f"{module}.{alias.name}" for alias in node.names)
        elif not (isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test)):
            for block in ("body", "orelse", "finalbody", "handlers", "cases"):
                yield from _imports(getattr(node, block, []), package)


@cache
def _installed(top: str) -> str | None:
    """A hash of the files that pip installed for a package, or None if it is used in place."""
    spec = _spec(top, [])
    origin = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
    for name in _distributions().get(top, ()) if origin else ():
        found = distribution(name)
        record = found.read_text("RECORD")
        if record and Path(str(origin)).is_relative_to(str(found.locate_file(""))):
            return key_of(record)
    return None


_distributions = cache(packages_distributions)
