"""The whole catalogue, gathered from the installed plug-ins."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..cache.store import Cache
from ..core.errors import InputError, unknown
from ..core.plugins import registered
from ..core.progress import log
from .catalogue import Weighted
from .store import add, is_official, locate, refuse_placeholder, verified_digests


def catalogue() -> dict[str, Weighted]:
    """Every plug-in that has weights of its own, by name."""
    entries = {}
    for family in ("finders", "networks", "resources"):
        for name, point in registered(family).items():
            try:
                plugin = point.load()
            except ImportError as error:  # another package's fault must not hide the rest
                log.warning("The plug-in %s cannot be loaded: %s", name, error)
                continue
            if plugin.weights:
                entries[name] = plugin(kind=name)
    return dict(sorted(entries.items()))


def state_of(part: Weighted, cache: Cache) -> tuple[str, list[str]]:
    """A few words on an entry, and the hashes of its files: those here, else those expected."""
    entry = part.weights
    assert entry is not None
    if locate(part) is None:
        expected = [file.sha256 for file in entry.downloads if file.sha256] or list(entry.official)
        return (
            "downloads on first use" if entry.downloads else f"get by hand: {entry.manual}",
            expected,
        )
    try:
        digests = verified_digests(part, cache)
    except InputError as error:
        return str(error), []
    official = is_official(part, digests)
    return "ready" if official else "ready, but not a file known to be the official one", digests


def add_files(name: str, files: Sequence[Path]) -> Weighted:
    """Add the user's files under a name, or say what they are instead."""
    entries = catalogue()
    if name not in entries:
        raise InputError(unknown("name", name, entries))
    for file in files:
        if not file.is_file():
            raise InputError(f"{file}: no such file")
        if file.suffix.lower() in (".zip", ".gz", ".tgz"):
            raise InputError(f"{file}: unpack this archive, and add the files in it")
        refuse_placeholder(file)
    try:
        entries[name].check(files)
    except InputError as error:
        for other, part in entries.items():
            with suppress(InputError):
                if other != name:
                    part.check(files)
                    break
        else:
            raise
        raise InputError(
            f"{error}\nThis fits {other}; to add it as that: hifibench weights add {other} FILE..."
        ) from None
    add(name, files)
    return entries[name]
