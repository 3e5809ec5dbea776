"""`grid`: the engine reads a run's frames again, and they are laid out as a figure."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from .core.arrays import Pixels
from .core.errors import InputError
from .engine.revisit import revisit
from .faces.face import FaceImage
from .faces.warps import square_around
from .render.across import FAILURES, named, picked
from .render.formats import write
from .render.sheet import SIDE, Sheet, encode
from .results.choices import COMPARED, Chooser
from .results.folder import load
from .results.lookup import ResultLookup
from .results.model import Results
from .results.selection import check_names

_REACH = 1.5  # of the face's size: with the hair and the chin, where swaps leave seams
_MOST_PAIRS = 50


def grid(
    run: Results | str | Path,
    out: str | Path,
    *,
    data: str | Path | None = None,
    methods: Mapping[str, str | Path] | None = None,
    only: Sequence[str] = (),
    pairs: Sequence[str] = (),
    pick: str | None = None,
    by: str | None = None,
    of: str | None = None,
    count: int | None = None,
    seed: int | None = None,
    caption: bool = True,
) -> str:
    """Draw source, target and each method's swap as a PDF or PNG, and return the caption.

    Args:
        data, methods: where the dataset and, by method, the results are now.
        only: the methods to show, in order. By default, all but the controls.
        pairs: those to show. Otherwise `count` are picked.
        pick: random, with `seed`; or best, worst or disputed, `by` a metric.
        of: the method whose best or worst pairs these are. By default, the mean of those shown.
        caption: whether to draw the caption under the faces.
    """
    if (suffix := Path(out).suffix.lower()) not in (".pdf", ".png"):
        raise InputError(f"--out {out}: end it in .pdf or .png")
    _check_options(bool(pairs), pick, {"by": by, "of": of, "count": count, "seed": seed})
    if not 0 < (len(pairs) or (COMPARED if count is None else count)) <= _MOST_PAIRS:
        raise InputError(f"a grid holds from 1 to {_MOST_PAIRS} pairs")
    results = run if isinstance(run, Results) else load(run)
    if (lookup := ResultLookup(results)).is_labelled:
        raise InputError("a labelled set has no sources, targets and swaps to show")
    check_names("--only", "method", only, lookup.methods)
    check_names("--of", "method", [of] if of else [], lookup.methods)
    shown = list(only) or lookup.contenders or list(lookup.methods)
    judged = [of] if of else [name for name in shown if name in lookup.contenders] or shown
    if pairs:
        choice = named(lookup, pairs)
    else:
        chooser = Chooser(results.record, results.pairs, results.samples)
        choice = picked(lookup, chooser, pick or "random", judged, by, count or COMPARED, seed or 0)
    if not choice.rows:
        raise InputError(f"no pair was scored for {' and '.join(judged)}")
    names = results.pairs["pair_id"].iloc[choice.rows].tolist()
    root = None if data is None else Path(data).expanduser()
    found = revisit(results, root, methods or {}).pictures(names, shown)
    rows: list[Sequence[Pixels | str]] = []
    for row, pair in zip(choice.rows, found, strict=True):
        tiles = [_face(pair.source) if pair.source else "no source", _face(pair.target)]
        for method, swap in pair.swaps.items():
            failure = FAILURES.get(lookup.statuses(method)[row])
            if failure or swap is None:
                tiles.append(f"failed: {failure or 'unreadable'}")
            else:
                tiles.append(_face(FaceImage(swap, pair.target.face)))
        rows.append(tiles)
    words = f"{choice.caption} From the top: {', '.join(names)}."
    write(out, encode(Sheet(["Source", "Target", *shown], rows, words, caption), suffix))
    return words


def _face(image: FaceImage) -> Pixels:
    return square_around(image.pixels, image.face.box, _REACH, SIDE)


def _check_options(by_name: bool, pick: str | None, options: Mapping[str, object]) -> None:
    """One that has no effect would make the caption differ from what was asked for."""
    uses = {"random": ("count", "seed"), "disputed": ("count", "by")}
    allowed = () if by_name else uses.get(pick or "random", ("count", "by", "of"))
    way = "--pair" if by_name else f"--pick {pick or 'random'}"
    for name, value in {"pick": pick if by_name else None, **options}.items():
        if value is not None and name not in allowed:
            raise InputError(f"--{name} has no effect with {way}")
