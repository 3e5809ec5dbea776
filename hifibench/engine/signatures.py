"""The columns of a run, each with all that decides it besides the method."""

from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

import pandas as pd

from ..core.hashing import key_of
from ..media.degradations import DEGRADATION_VERSION
from ..media.frames import DECODER_VERSION
from ..metrics.metric import DerivedMetric, NetworkMetric
from ..results.pairs import group_codes, in_split, video_codes
from .plan import Plan

ENGINE_VERSION = 2  # covers the choice of faces, alignment, paste-back and the bootstrap


@dataclass(frozen=True)
class Column:
    name: str
    metric: NetworkMetric
    signed: dict[str, Any]
    swept: bool = False  # a step of the sweep, rather than a column of the summary

    @property
    def id(self) -> tuple[str, str]:
        return self.name, str(self.metric.degradation) if self.swept else ""


def sign_inputs(plan: Plan) -> dict[str, Any]:
    """What all columns share: the pairs, their content, and how faces are found."""
    pairs = plan.pairs
    identities = pd.factorize(pd.concat([pairs["target_identity"], pairs["source_identity"]]))[0]
    frames = [(*plan.frame_key(row), frame.index) for row, frame in enumerate(plan.frames)]
    # Copies of a picture count as the picture does, wherever they lie.
    codes = pd.factorize(pd.Series(map(repr, frames), dtype=object))
    content = (
        codes[1].tolist(),
        codes[0][plan.target_rows].tolist(),
        codes[0][plan.source_rows].tolist(),
    )
    signed: dict[str, Any] = {
        "pairs": {
            "count": len(pairs),
            "names and groups": key_of(pairs["pair_id"].tolist(), group_codes(pairs).tolist()),
            "identities": key_of(identities.tolist()),
            "content": key_of(content, plan.table.has_sources),
        },
        "face finder": plan.finder,
        "swap_faces": plan.protocol.swap_faces,
        "equalise": plan.protocol.equalise,
        "precision": plan.protocol.precision,
        "code": {
            "engine": ENGINE_VERSION,
            "decoder": DECODER_VERSION,
            "degradations": DEGRADATION_VERSION,
        },
    }
    if plan.rules:
        signed["pairs"]["labels"] = key_of(
            pairs[["label", "made_by"]].fillna("").to_numpy().tolist()
        )
        signed["rules"] = asdict(plan.rules) | {"aligned": bool(plan.rules.aligned)}
    return signed


def sign_columns(plan: Plan, inputs: dict[str, Any]) -> list[Column]:
    """The measured columns, then the steps of the sweep."""
    protocol, measured = plan.protocol, plan.protocol.measured()

    def column(name: str, metric: NetworkMetric, swept: bool = False) -> Column:
        under_test = metric.network == protocol.subject
        network = "the subject under test" if under_test else plan.networks[metric.network]
        described = plan.metrics[name] | {"degradation": metric.describe()["degradation"]}
        signed = {**inputs, "network": network, "metric": described}
        if metric.split:
            signed["pairs of the split"] = key_of(in_split(plan.pairs, metric.split).tolist())
        if (aggregate := metric.aggregate()) and aggregate.level == "video":
            signed["videos"] = key_of(video_codes(plan.pairs).tolist())
        if protocol.needs_clips(metric):
            signed["videos"] = key_of(video_codes(plan.pairs).tolist(), plan.numbers.tolist())
        return Column(name, metric, signed, swept)

    columns = [column(name, metric) for name, metric in measured.items()]
    if sweep := protocol.sweep:
        for name, step in product(sweep.metrics, sweep.steps()):
            degraded = measured[name].model_copy(update={"degradation": step})
            columns.append(column(name, degraded, swept=True))
    return columns


def sign_derived(metric: DerivedMetric, columns: list[Column]) -> dict[str, Any]:
    terms = {c.name: c.signed for c in columns if c.name in metric.inputs() and not c.swept}
    return {"metric": metric.describe(), "columns": terms}
