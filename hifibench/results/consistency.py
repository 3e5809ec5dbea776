"""Whether a run folder's summary follows from its own per-pair values."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..core.hashing import key_of
from ..metrics.aggregate import codes
from .lookup import ResultLookup, terms
from .model import Results
from .pairs import in_split


def contradictions(results: Results) -> Iterator[str]:
    lookup, summary = ResultLookup(results), results.summary
    for name, column in lookup.columns.items():
        stated = {*summary.loc[summary["metric"] == name, "signature"], column.signature}
        if stated != {key_of(column.signed)}:
            yield f"{name}: its signature is not that of what run.json says was signed"
    expected = Counter((method, name) for method in lookup.methods for name in lookup.columns)
    if Counter(zip(summary["method"], summary["metric"], strict=True)) != expected:
        yield "the summary does not have one row for each method and metric of run.json"
        return
    for method, row in lookup.methods.items():
        if Counter(lookup.statuses(method).tolist()) != +Counter(row.statuses):
            yield f"{method}: the statuses in run.json are not those of its samples"
        for name in lookup.columns:
            yield from (f"{name} of {method}: {fault}" for fault in _faults(lookup, method, name))


def _faults(lookup: ResultLookup, method: str, name: str) -> Iterator[str]:
    figure, column = lookup.figure(method, name), lookup.columns[name]
    if figure.value is None:
        if not figure.reason:
            yield "the summary has neither a figure nor a reason for having none"
        return
    if column.kind == "overall":
        parts = [(w, lookup.figure(method, term).value) for term, w in terms(name, column).items()]
        value = sum(weight * (np.nan if part is None else part) for weight, part in parts)
        if not np.isclose(figure.value, value, rtol=1e-6):
            yield f"the summary has {figure.value:.6g}, but its terms give {value:.6g}"
    if not column.aggregate:
        return
    scores = lookup.scores(method, name)
    rows = in_split(lookup.results.pairs, column.settings.get("split"))
    rows = rows & (lookup.statuses(method) != "excluded")
    own = scores.values[0, rows], scores.references[0, rows]
    found = column.aggregate.estimate(*own, codes(scores.groups[rows]), scores.videos[rows])
    counts_videos = column.aggregate.labelled and column.aggregate.level == "video"
    expected = len(np.unique(scores.videos[rows])) if counts_videos else rows.sum()
    if found.value is None or not np.isclose(figure.value, found.value, rtol=1e-6):
        yield f"the summary has {figure.value:.6g}, but its samples give {_shown(found.value)}"
    elif figure.n_expected == expected:  # else it is not known which groups were resampled
        if not np.allclose(figure.interval or np.inf, found.interval or np.inf, rtol=1e-5):
            yield "its interval is not that of its samples"
        if column.aggregate.level == "frame" and figure.n_scored != scores.n_scored:
            yield f"it counts {figure.n_scored:,} scored pairs, but has {scores.n_scored:,}"


def _shown(value: float | None) -> str:
    return "none" if value is None else f"{value:.6g}"
