"""The little of a run that a gate needs: no faces, paths or per-pair values."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from ..core.errors import InputError, some
from .agreement import dataset_settings
from .folder import load
from .lookup import figures
from .model import Results


class Held(BaseModel):
    """A figure that later runs must match."""

    model_config = ConfigDict(allow_inf_nan=False)

    value: float | None
    n_scored: int
    defect: str | None = None  # only a run folder can have one


class BaselineRow(BaseModel):
    scored: int  # pairs
    figures: dict[str, Held]
    digest: str | None = None  # of its results


class Baseline(BaseModel):
    baseline_format: Literal[1]
    protocol: str
    dataset: dict[str, Any]
    methods: dict[str, BaselineRow]
    signed: dict[str, dict[str, Any]]  # by metric

    @classmethod
    def of(cls, results: Results) -> Self:
        record = results.record
        rows = {
            n: BaselineRow(scored=m.statuses["ok"], figures={}, digest=m.digest)
            for n, m in record.methods.items()
        }
        for (method, metric), figure in figures(results.summary).items():
            rows[method].figures[metric] = Held(
                value=figure.value, n_scored=figure.n_scored, defect=figure.defect
            )
        return cls(
            baseline_format=1,
            protocol=record.protocol["name"],
            dataset=dataset_settings(record),
            methods=rows,
            signed={name: column.signed for name, column in record.columns.items()},
        )


def read_baseline(path: Path) -> Baseline:
    """A baseline file or a run folder."""
    if path.is_dir():
        return Baseline.of(load(path))
    if not path.is_file():
        raise InputError(f"{path}: no such baseline; write one with `hifibench baseline RUN`")
    try:
        baseline = Baseline.model_validate_json(path.read_bytes())
    except ValidationError:
        raise InputError(f"{path}: not a baseline that this hifibench can read") from None
    if not any(row.figures for row in baseline.methods.values()):
        raise InputError(f"{path}: holds no figure, so it would pass any run")
    if unsigned := {m for row in baseline.methods.values() for m in row.figures} - {
        *baseline.signed
    }:
        raise InputError(f"{path}: no signature for {some(sorted(unsigned))}")
    return baseline


def serialised(results: Results) -> bytes:
    nulls = [
        f"{metric} of {method} ({figure.reason})"
        for (method, metric), figure in figures(results.summary).items()
        if figure.value is None
    ]
    if nulls:
        raise InputError(
            f"a baseline needs every figure, but these are undefined: {some(nulls)}. "
            "Run again with --skip for them."
        )
    if defects := [
        f"\n- {metric} of {method}: {figure.defect}"
        for (method, metric), figure in figures(results.summary).items()
        if figure.defect
    ]:
        raise InputError(
            "a figure with a defect cannot be a baseline; mend it, or run again with --skip:"
            + "".join(defects)
        )
    return Baseline.of(results).model_dump_json(indent=1, exclude_defaults=True).encode() + b"\n"
