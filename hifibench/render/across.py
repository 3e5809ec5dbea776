"""The same pairs under every method: which are shown, and the words that say so."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..core.errors import InputError, unknown
from ..results.choices import COMPARED, Chooser
from ..results.lookup import ResultLookup, detects
from ..results.pictures import Pictures
from ..results.selection import check_names
from .summary import caption

PICKS = ("random", "best", "worst", "disputed")
FAILURES = {
    "missing": "missing",
    "unreadable": "unreadable",
    "no_face": "no face found",
    "mismatched": "not of its target",
    "excluded": "excluded",
}


@dataclass(frozen=True)
class Choice:
    rows: list[int]  # of the pair table
    caption: str


@dataclass(frozen=True)
class Tile:
    picture: bytes | None
    failure: str | None = None


@dataclass(frozen=True)
class Across:
    """A view for the page."""

    caption: str
    headings: list[str]
    rows: dict[str, list[Tile]]  # by pair


def named(lookup: ResultLookup, pair_ids: Sequence[str]) -> Choice:
    rows = {name: row for row, name in enumerate(lookup.results.pairs["pair_id"])}
    check_names("--pair", "pair", pair_ids, rows)
    return Choice([rows[name] for name in pair_ids], "Pairs chosen by name.")


def picked(
    lookup: ResultLookup,
    chooser: Chooser,
    pick: str,
    methods: Sequence[str],
    metric: str | None = None,
    count: int = COMPARED,
    seed: int = 0,
) -> Choice:
    """`methods` are those whose values decide."""
    if pick not in PICKS:
        raise InputError(f"--pick: {unknown('choice', pick, PICKS)}")
    pairs = lookup.results.pairs
    spread = ", spread over the groups" * (pairs["group"].nunique() not in (1, len(pairs)))
    if pick == "random":
        words = f"Pairs drawn at random with seed {seed}{spread}."
        return Choice(chooser.drawn(count, seed).tolist(), words)
    if not chooser.orderings:
        raise InputError(f"--pick {pick}: the run has no ranked metric with a value for each pair")
    metric = metric or chooser.orderings[0]
    check_names("--by", "per-pair metric", [metric], chooser.orderings)
    if pick == "disputed" and len(methods) < 2:
        raise InputError("--pick disputed needs two methods")
    column, listed = lookup.columns[metric], ", ".join(methods)
    by = f"the score of {column.network}" if detects(column) else caption(column)
    if pick == "disputed":
        words = f"The most disputed pairs: those on which {listed} differ most in {by}"
    else:
        words = f"The {pick} pairs by {by}, {'averaged over' if methods[1:] else 'for'} {listed}"
    if any(lookup.methods[method].coverage < 1 for method in methods):
        words += ", failed swaps aside"
    return Choice(chooser.extreme(pick, metric, methods, count).tolist(), f"{words}{spread}.")


def across(lookup: ResultLookup, chooser: Chooser, pictures: Pictures | None) -> list[Across]:
    """Only the views whose pairs the run listed: merged runs may dispute other pairs."""
    methods, names = lookup.contenders, lookup.results.pairs["pair_id"]
    if lookup.is_labelled or len(methods) < 2 or not (pictures and pictures.lists("compared")):
        return []
    views = []
    for pick in ("random", "disputed")[: 1 + bool(chooser.orderings)]:
        choice, rows = picked(lookup, chooser, pick, methods), {}
        for row in choice.rows:
            found = [own for m in methods if (own := pictures.of_pair(m, names.iloc[row]))]
            if len(found) < len(methods):
                break
            failures = (FAILURES.get(lookup.statuses(method)[row]) for method in methods)
            swaps = (Tile(own[2], why) for own, why in zip(found, failures, strict=True))
            rows[names.iloc[row]] = [*map(Tile, found[0][:2]), *swaps]
        else:
            if any(tile.picture for tiles in rows.values() for tile in tiles):
                views.append(Across(choice.caption, ["Source", "Target", *methods], rows))
    return views
