"""Runs made from given per-pair values, for statistics whose truth must be known."""

import numpy as np
import pandas as pd

from hifibench.core.hashing import key_of
from hifibench.metrics.aggregate import Estimate
from hifibench.metrics.metric import Metric
from hifibench.results.model import (
    STATUSES,
    THUMBNAIL_COLUMNS,
    ColumnRecord,
    MethodRecord,
    Results,
    RunRecord,
)
from hifibench.results.pairs import group_codes, in_split, video_codes

FFPP_METRICS = {
    "id": {"kind": "id_retrieval", "network": "cosface"},
    "pose": {"kind": "pose_error", "network": "hopenet"},
    "shape": {"kind": "shape_error", "network": "ringnet"},
    "expression": {"kind": "expression_error", "network": "deep3d"},
    "smd2": {"kind": "smd2"},
    "fid": {"kind": "frechet", "network": "inception"},
    "overall": {"kind": "overall", "terms": {"id": 1, "smd2": 1, "pose": -1, "expression": -1}},
} | {
    f"{name}_{kind}{'_test' * bool(split)}": {"kind": kind, "network": network, "split": split}
    for split in (None, "test")
    for name, network in {"ffpp": "ffpp-xception", "dfdc": "dfdc-b7"}.items()
    for kind in ("auc", "ap")
}
_METHOD = {
    "kind": "files",
    "control": False,
    "trained_with": [],
    "trained_on_people": 0,
    "own_sources": False,
    "codec": "h264",
    "scale": 1.0,
    "target_difference": 20.0,
    "roles_exchanged": False,
}
_SUMMARY = "method metric value ci_low ci_high n_expected n_scored signature reason defect".split()  # noqa: SIM905


def correlated(random, groups, frames):
    """Standard normal values, of whose variance a group shares 64%."""
    shared = np.repeat(random.standard_normal(groups), frames)
    return 0.8 * shared + 0.6 * random.standard_normal(groups * frames)


def simulated_run(methods, metrics, groups, frames, dataset="pairs", min_coverage=0.95, seed=1):
    """Each method maps metrics to values, `lost` to its missing pairs, and fields of its record."""
    pairs, random = _pairs(groups, frames), np.random.default_rng(seed)
    metrics = {name: Metric.model_validate(settings) for name, settings in metrics.items()}
    columns = {name: _column(metric, len(pairs)) for name, metric in metrics.items()}
    real = {n: 1.8 + 0.3 * correlated(random, groups, frames) for n in metrics}
    records, samples, references, summary = {}, [], [], []
    for method, given in methods.items():
        lost = given.get("lost", np.zeros(len(pairs), bool))
        keys = pd.DataFrame({"method": method, "pair_id": pairs["pair_id"]})
        own, targets, estimates = (
            keys.assign(status=np.where(lost, "missing", "ok")),
            keys.copy(),
            {},
        )
        for name, metric in metrics.items():
            rows = in_split(pairs, getattr(metric, "split", None))
            scored = (rows & ~lost).sum()
            if aggregate := metric.aggregate():
                values = np.where(lost, 0 if metric.kind == "id_retrieval" else np.nan, given[name])
                own[name], targets[name] = (np.where(rows, v, np.nan) for v in (values, real[name]))
                codes = group_codes(pairs[rows]), video_codes(pairs[rows])
                found = aggregate.estimate(values[rows], real[name][rows], *codes)
                scored = own[name].count()
            elif metric.kind == "overall":
                found = metric.combine(estimates, groups)
            else:
                found = Estimate(given[name])
            estimates[name] = found
            figures = found.value, *(found.interval or (None, None)), rows.sum(), scored
            summary.append((method, name, *figures, columns[name].signature, found.reason, None))
        statuses = {status: int((own["status"] == status).sum()) for status in STATUSES}
        fields = {key: value for key, value in given.items() if key in MethodRecord.model_fields}
        records[method] = MethodRecord(**_METHOD | fields, statuses=statuses)
        samples.append(own)
        references.append(targets)
    settings = {"kind": dataset, "compression": "c23", "frames": frames // 2, "split": "all"}
    record = RunRecord(
        hifibench="0.1.0",
        protocol={"name": "simulated", "dataset": settings, "min_coverage": min_coverage},
        notes=[],
        real_codec="h264",
        methods=records,
        columns=columns,
        weights={},
        libraries={},
        device="cpu",
        timings={},
        computed={},
    )
    samples = pd.concat(samples, ignore_index=True)
    differences = {name: method.target_difference for name, method in records.items()}
    return Results(
        record,
        pairs,
        samples,
        pd.DataFrame(summary, columns=_SUMMARY).astype(dict.fromkeys(_SUMMARY[2:5], float)),
        samples[["method", "pair_id"]].assign(
            reason=None, target_difference=samples["method"].map(differences)
        ),
        pd.concat(references, ignore_index=True),
        pd.DataFrame(columns=["method", "metric", "replicates"]),
        pd.DataFrame(columns=[*_SUMMARY, "degradation", "strength"]),
        pd.DataFrame(columns=THUMBNAIL_COLUMNS),
    )


def _pairs(groups, frames):
    group, random = np.repeat(np.arange(groups), frames), np.random.default_rng(2)
    return pd.DataFrame(
        {
            "pair_id": [f"p{index}" for index in range(len(group))],
            "group": [f"g{index}" for index in group],
            "source": "source.mp4",
            "target": "target.mp4",
            "split": np.select([group % 7 == 0, group % 7 == 1], ["test", "val"], "train"),
            "target_yaw": random.normal(0, 20, len(group)),
            "target_face_size": random.uniform(80, 300, len(group)),
        }
    )


def _column(metric, count):
    network = getattr(metric, "network", None)
    signed = {
        "pairs": {"count": count},
        "face finder": {"kind": "mtcnn"},
        "network": {"kind": network},
        "metric": metric.describe(),
    }
    return ColumnRecord(
        kind=metric.kind,
        label=metric.label(network),
        unit=metric.unit,
        decimals=metric.decimals,
        higher_is_better=metric.higher_is_better,
        tolerance=metric.tolerance,
        settings=metric.describe(),
        network=network,
        network_kind=network,
        official_weights=True,
        trained_on_people=0,
        aggregate=metric.aggregate(),
        signature=key_of(signed),
        signed=signed,
    )
