"""A study's answers as a run.

Its columns declare no aggregate, so nothing can make their intervals again from the pairs alone:
ranks and comparisons use the stored replicates. They sign the answers, because replicates are
paired only among the same raters.
"""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.hashing import key_of
from ..engine.tables import SUMMARY, SWEEPS
from ..metrics.aggregate import Estimate
from ..metrics.raters import bradley_terry, means
from ..results.marks import source_defect
from ..results.model import THUMBNAIL_COLUMNS, ColumnRecord, MethodRecord, Results, RunRecord
from . import account
from .agreement import agreement
from .answers import Answers, collect
from .key import Key
from .screening import Screened

# The end of the label, the unit and the decimals.
_STATISTICS = {"rating": ("", "", 2), "share": (" share", "%", 1), "bt": (" Bradley–Terry", "", 2)}


def tabulate(key: Key, screened: Screened) -> Results:
    answers, methods = collect(key, screened.kept), key.options.show
    judged = [key.pairs[pair] for pair in np.unique(answers.pairs)]
    signed = {
        "pairs": {"kind": "those of a user study"},
        "study": key.study,
        "answers": key_of([rater.submission.model_dump() for rater in screened.kept]),
    }
    columns, summary, replicates, per_pair = {}, [], [], {}
    for aspect, values in zip(key.options.ask, answers.values, strict=True):
        by_pair = pd.DataFrame(values).groupby(answers.pairs).mean()
        for statistic, estimates in _figures(key, answers, values):
            name = f"{aspect}_{statistic}"
            columns[name] = column = _column(aspect, statistic, signed, screened.simulated)
            if statistic != "bt":
                per_pair[name] = by_pair.to_numpy().T.ravel()
            for method, found in zip(methods, estimates, strict=True):
                own = key.methods[method]
                defect = None if own.control or found.value is None else source_defect(own)
                low, high = found.interval or (None, None)
                # A method that is absent from a line-up has lost nothing: the design chose that.
                figure = found.value, low, high, *[len(judged)] * 2, column.signature, found.reason
                summary.append((method, name, *figure, defect))
                if found.replicates is not None:
                    replicates.append((method, name, found.replicates))
    details = pd.DataFrame(
        [
            (
                method,
                pair.row["pair_id"],
                pair.failures.get(method),
                pair.target_differences[method],
            )
            for method in methods
            for pair in judged
        ],
        columns=["method", "pair_id", "reason", "target_difference"],
    ).astype(
        {"method": "string", "pair_id": "string", "reason": "string", "target_difference": float}
    )
    keys = details[["method", "pair_id"]]
    return Results(
        _record(key, screened, answers, columns, len(judged)),
        pairs=pd.DataFrame([pair.row for pair in judged]),
        samples=keys.assign(status="ok", **per_pair),  # a failed swap has a score too
        summary=pd.DataFrame(summary, columns=list(SUMMARY)).astype(SUMMARY),
        details=details,
        references=keys,
        replicates=pd.DataFrame(replicates, columns=["method", "metric", "replicates"]),
        sweeps=pd.DataFrame(columns=list(SWEEPS)).astype(SWEEPS),
        thumbnails=pd.DataFrame(columns=THUMBNAIL_COLUMNS),
    )


def _figures(key: Key, answers: Answers, values: Array) -> Iterator[tuple[str, list[Estimate]]]:
    if key.options.design == "rate":
        yield "rating", means(answers.panel, values)
    else:
        yield "share", means(answers.panel, values, percent=True)
        yield "bt", bradley_terry(answers.panel, ~np.isnan(values), values > 0)


def _column(aspect: str, statistic: str, shared: dict[str, Any], simulated: bool) -> ColumnRecord:
    ending, unit, decimals = _STATISTICS[statistic]
    kind = f"{aspect}_{statistic}"
    signed = shared | {"metric": {"kind": kind}}
    return ColumnRecord(
        kind=kind,
        label=aspect.title() + ending,
        unit=unit,
        decimals=decimals,
        higher_is_better=True,
        tolerance=None,
        settings={},
        network="simulated" if simulated else None,  # which every heading and axis then shows
        network_kind=None,
        official_weights=True,
        trained_on_people=0,
        aggregate=None,
        signature=key_of(signed),
        signed=signed,
    )


def _record(
    key: Key, screened: Screened, answers: Answers, columns: dict[str, ColumnRecord], pairs: int
) -> RunRecord:
    study = key.options.model_dump(mode="json") | {
        "id": key.study,
        "simulated": screened.simulated,
        "raters": len(screened.kept),
        "statement": account.statement(key, screened, answers),
        "agreement": agreement(key, answers),
        "without_pair_values": [column.label for column in key.automatic if not column.merits],
    }
    return RunRecord(
        hifibench=version("hifibench"),
        protocol={
            "name": f"{key.protocol}-{'simulated-' * screened.simulated}study",
            "dataset": key.dataset,
            "min_coverage": 0,
            "study": study,
        },
        notes=account.notes(key, screened, answers),
        real_codec=None,
        methods={
            name: MethodRecord.model_validate(method.model_dump() | {"statuses": {"ok": pairs}})
            for name, method in key.methods.items()
        },
        columns=columns,
        weights={},
        libraries={name: version(name) for name in ("choix", "numpy", "scipy")},
        device="cpu",
        timings={},
        computed={},
    )
