"""From a run to a study: a site for raters, and its key beside it."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.errors import InputError, unknown
from ..core.files import scratch_name
from ..core.hashing import key_of, seed_of
from ..core.progress import log
from ..engine.revisit import PairPictures, revisit
from ..render.summary import caption
from ..results.agreement import dataset_settings
from ..results.lookup import ResultLookup, detects
from ..results.model import Results
from .key import KEY, SITE, Automatic, Key, Options, StudyPair
from .lists import make_lists
from .pictures import portrait, write_pictures
from .questions import ASPECTS, USUAL
from .site import PICTURES, Wording, page
from .terms import dataset_terms

_USUAL_CHOICES = 4


def make(
    run: Results,
    out: Path,
    options: Options,
    wording: Wording,
    data: Path | None,
    moved: Mapping[str, str | Path],
    ffpp_confirmed: bool = False,
) -> Key:
    """`data` and `moved` say where the dataset and the methods' results are now."""
    if taken := [out / name for name in (KEY, SITE) if (out / name).exists()]:
        raise InputError(
            f"{taken[0]} exists, and answers can be read only with the key that they were given "
            "for; choose another --out"
        )
    lookup = ResultLookup(run)
    if lookup.is_labelled or "study" in run.record.protocol:
        raise InputError("a study needs a run of swaps, and not of a labelled set or of a study")
    wording.link()
    wording = replace(wording, terms=dataset_terms(run, wording.terms, ffpp_confirmed))
    options = _settled(options, lookup)
    rows = _drawn(lookup, options)
    options = options.model_copy(update={"pairs": len(rows)})
    names = run.pairs["pair_id"].iloc[rows].tolist()
    contents = {
        (names.index(pair.pair_id), role, method): content
        for pair in revisit(run, data, moved).pictures(names, options.show)
        for role, method, content in _portraits(pair, options)
    }
    methods = {name: lookup.methods[name] for name in options.show}
    # Raters have the seed's default and this code, but not the run.
    secret = key_of(
        options.model_dump(),
        [method.model_dump(exclude={"cost"}) for method in methods.values()],
        sorted((what, hashlib.sha256(content).hexdigest()) for what, content in contents.items()),
    )
    failed = [
        [name for name in methods if (pair, "swap", name) not in contents]
        for pair in range(len(rows))
    ]
    key = Key(
        options=options,
        protocol=run.record.protocol["name"],
        dataset=dataset_settings(run.record),
        methods=methods,
        pairs=list(_pairs(lookup, rows, failed)),
        automatic=_automatic(lookup, options, rows),
        lists=make_lists(options, failed, np.random.RandomState(seed_of(secret))),
        pictures={f"{key_of(secret, what)[:16]}.jpg": what for what in sorted(contents)},
    )
    if not all(key.asked(number) for number in range(len(key.lists))):
        raise InputError(
            "so many swaps failed that some raters would have nothing to judge; raise "
            "--per-rater, or choose other methods with --show"
        )
    _write(out, key, page(key, wording), {n: contents[what] for n, what in key.pictures.items()})
    log.info("Raters are told: %s", wording.terms)
    return key


def _settled(options: Options, lookup: ResultLookup) -> Options:
    """Controls are shown if asked for, or if they are all that a method can be set against."""
    usual = lookup.contenders if len(lookup.contenders) > 1 else lookup.methods
    show = tuple(dict.fromkeys(options.show or usual))
    ask = tuple(dict.fromkeys(options.ask or USUAL[options.design]))
    for method in set(show) - lookup.methods.keys():
        raise InputError(f"--show: {unknown('method', method, lookup.methods)}")
    for aspect in set(ask) - ASPECTS.keys():
        raise InputError(f"--ask: {unknown('aspect', aspect, ASPECTS)}")
    choices = options.choices
    if options.design == "pick":
        choices = choices or max(2, min(len(show), _USUAL_CHOICES))
        if choices > len(show):
            raise InputError(f"a pick among {choices} needs as many methods, not {len(show)}")
    elif choices:
        raise InputError("--choices needs --design pick")
    return options.model_copy(update={"show": show, "ask": ask, "choices": choices})


def _drawn(lookup: ResultLookup, options: Options) -> Array:
    """By the seed alone: how a method did on a pair has no say."""
    usable = np.flatnonzero(lookup.statuses(options.show[0]) != "excluded")
    if not len(usable):
        raise InputError("every pair of the run is excluded")
    return np.sort(np.random.RandomState(options.seed).permutation(usable)[: options.pairs])


def _portraits(pair: PairPictures, options: Options) -> Iterator[tuple[str, str, bytes]]:
    if pair.source is None and "identity" in options.ask:
        raise InputError(f"{pair.pair_id} has no source; choose aspects but identity with --ask")
    for role, real in ("source", pair.source), ("target", pair.target):
        if real is not None:
            yield role, "", portrait(real.pixels, real.face, synthetic=False)
    for method, swap in pair.swaps.items():
        if swap is not None:  # controls are marked too, or the mark would give them away
            yield "swap", method, portrait(swap, pair.target.face, synthetic=True)


def _pairs(lookup: ResultLookup, rows: Array, failed: list[list[str]]) -> Iterator[StudyPair]:
    table = lookup.results.pairs.iloc[rows].assign(source=None, target=None)
    differences = lookup.results.details.set_index(["pair_id", "method"])["target_difference"]
    records = json.loads(table.to_json(orient="records"))
    for position, row, methods in zip(rows, records, failed, strict=True):
        own = differences.loc[row["pair_id"]]
        yield StudyPair(
            row=row,
            failures={method: lookup.statuses(method)[position] for method in methods},
            target_differences={m: _finite(own.get(m)) for m in lookup.methods},
        )


def _automatic(lookup: ResultLookup, options: Options, rows: Array) -> list[Automatic]:
    """A detector appears once, and prefers the swap that it finds less fake."""
    found: dict[str, Automatic] = {}
    for name, column in lookup.columns.items():
        label, merits = caption(column), None
        if detects(column) and not column.settings.get("degradation"):
            label = f"Score ↓ {column.network}"
        elif label in found:
            label = f"{label} ({name})"
        if lookup.has_scores(name):
            sign = 1 if column.higher_is_better and not detects(column) else -1
            values = {m: sign * lookup.scores(m, name).per_pair[rows] for m in options.show}
            merits = {method: list(map(_finite, own)) for method, own in values.items()}
        if label not in found or not column.settings.get("split"):
            found[label] = Automatic(label=label, merits=merits)
    return list(found.values())


def _finite(value: float | None) -> float | None:
    return None if value is None or pd.isna(value) or np.isinf(value) else float(value)


def _write(out: Path, key: Key, html: str, pictures: Mapping[str, bytes]) -> None:
    scratch = out / scratch_name()
    try:
        write_pictures(scratch / SITE / PICTURES, pictures)
        (scratch / SITE / "index.html").write_text(html, encoding="utf-8")
        (scratch / KEY).write_text(key.model_dump_json(), encoding="utf-8")
        for name in SITE, KEY:  # a folder cannot replace a full one, so no rival's key is lost
            (scratch / name).rename(out / name)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
