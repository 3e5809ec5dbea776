"""`weights` and `cache`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import InputError, Problems, some, unknown

weights = typer.Typer(
    help="The store of trained weights.", no_args_is_help=True, rich_markup_mode=None
)
cache = typer.Typer(
    help="The cache of faces, features and finished columns.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@weights.command("list")
def list_weights() -> None:
    """Show every entry of the catalogue, and whether it is here."""
    from ..cache.store import Cache
    from ..core.files import weights_root
    from ..weights.registry import catalogue, state_of

    print(f"Store: {weights_root()}")
    with Cache() as digests:
        for name, part in catalogue().items():
            entry = part.weights
            assert entry is not None
            state, hashes = state_of(part, digests)
            print(f"\n{name}: {state}\n  {entry.maker}; {entry.size}; {entry.licence}")
            print(f"  {entry.address}")
            if hashes:
                print(f"  SHA-256 {some([digest[:16] for digest in hashes])}")


@weights.command()
def fetch(name: Annotated[str, typer.Argument(metavar="NAME_OR_PROTOCOL")]) -> None:
    """Download one entry, or all that a protocol needs, and say where to get the rest."""
    from ..protocol.loading import builtin_protocols, load_protocol
    from ..weights.fetch import obtain
    from ..weights.registry import catalogue

    entries = catalogue()
    if name in entries:
        parts = [entries[name]]
    elif name in builtin_protocols() or Path(name).suffix or Path(name).is_file():
        protocol = load_protocol(name)
        parts = [*protocol.dataset.resources(), protocol.finder, *protocol.used_networks().values()]
    else:
        raise InputError(unknown("name", name, [*entries, *builtin_protocols()]))
    problems = Problems()
    for part in parts:
        with problems.collect():
            if obtain(part):
                print(f"{part.kind}: ready")
    problems.raise_any()


@weights.command()
def add(name: str, files: Annotated[list[Path], typer.Argument(metavar="FILE...")]) -> None:
    """Check files that you downloaded yourself, and copy them into the store."""
    from ..cache.store import Cache
    from ..weights.registry import add_files, state_of

    part = add_files(name, files)
    with Cache() as digests:
        print(f"{name}: {state_of(part, digests)[0]}")


@cache.command()
def info() -> None:
    """Show where the cache is and what it holds."""
    from ..cache.store import cached_files
    from ..core.files import cache_root

    files: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for purpose, _, stat in cached_files():
        files.update([purpose, "total"])
        sizes.update({purpose: stat.st_size, "total": stat.st_size})
    print(f"Cache: {cache_root()}")
    for purpose in [*sorted(files.keys() - {"total"}), "total"]:
        print(f"{purpose:<10}{files[purpose]:>8,} files{sizes[purpose] / 1e6:>12,.1f} MB")


@cache.command()
def prune(
    days: Annotated[
        float, typer.Option(min=0, help="Keep what was used this recently; 0 keeps nothing.")
    ] = 30,
) -> None:
    """Delete what has not been used for a while. Results never depend on the cache."""
    from ..cache import store

    count, size = store.prune(days)
    print(f"Deleted {count:,} files, {size / 1e6:,.1f} MB.")
