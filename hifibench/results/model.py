"""What a run produced."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, field_validator

from ..metrics.aggregate import Aggregate
from .clips import clips_table

FORMAT_VERSION = 3
STATUSES = ("ok", "missing", "unreadable", "no_face", "mismatched", "excluded")
ROLES = ("source", "target", "swap")
THUMBNAIL_COLUMNS = [
    *("method", "pair_id", "example", "metric"),
    *ROLES,  # JPEG bytes, if the protocol asks for them
    *(f"{role}_digest" for role in ROLES),
    *("source_box", "target_box", "target_size", "swap_file", "swap_frame"),  # to cut them again
]


class ColumnRecord(BaseModel):
    kind: str
    label: str
    unit: str
    decimals: int
    higher_is_better: bool
    tolerance: float | None  # as the protocol states it
    settings: dict[str, Any]
    network: str | None  # its name in the protocol
    network_kind: str | None
    official_weights: bool  # also true where there are none
    trained_on_people: int  # how many of the scored people the network was trained on
    aggregate: Aggregate | None  # None for metrics without per-pair values
    signature: str
    signed: dict[str, Any]  # what the signature hashes, so that a refusal can name the difference
    is_ranked: bool = True  # false for a figure that damage can improve


class MethodRecord(BaseModel):
    kind: str
    control: bool
    trained_with: list[str]
    trained_on_people: int
    own_sources: bool
    statuses: dict[str, int]  # pairs by status
    codec: str | None  # the commonest among its swaps; "none" if they were never stored
    scale: float | None  # its frames' median size, as a multiple of their targets'
    target_difference: float | None  # median over pairs, in grey levels: near 0 for a copy
    roles_exchanged: bool
    cost: dict[str, float] = {}  # `parameters`, `macs` and `fps`, as far as the method knows them
    # Format 1 has none of these.
    digest: str | None = None  # equal where the results are
    codecs: dict[str, int] = {}  # its swaps by codec
    source_copies: int = 0  # how many of its swaps are their source frame again
    build: str | None = None  # whose build an ONNX swapper is, as a sentence

    @field_validator("statuses")
    @classmethod
    def _count_every_status(cls, counts: dict[str, int]) -> dict[str, int]:
        return dict.fromkeys(STATUSES, 0) | counts

    @property
    def coverage(self) -> float:
        """The share of the pairs that are not excluded whose swap could be scored."""
        expected = sum(self.statuses.values()) - self.statuses["excluded"]
        return self.statuses["ok"] / expected if expected else 0.0


class RunRecord(BaseModel):
    """The content of run.json."""

    format: int = FORMAT_VERSION
    hifibench: str
    protocol: dict[str, Any]
    notes: list[str]
    real_codec: str | None
    methods: dict[str, MethodRecord]
    columns: dict[str, ColumnRecord]
    weights: dict[str, list[str]]
    libraries: dict[str, str]
    device: str
    timings: dict[str, float]  # seconds
    computed: dict[str, int]  # how many frames each stage saw that the cache could not answer for
    # Formats 1 and 2 have neither.
    data: str | None = None  # the dataset's folder
    digests: dict[str, str] = {}  # the SHA-256 of each table's file, and of this record's claims


@dataclass(frozen=True)
class Results:
    """A run's record and tables. docs/reference/run-folders.md describes their columns."""

    record: RunRecord
    pairs: pd.DataFrame
    samples: pd.DataFrame
    summary: pd.DataFrame
    details: pd.DataFrame  # method, pair_id, reason, target_difference
    references: pd.DataFrame  # like `samples`, for each target frame in the swap's place
    replicates: pd.DataFrame  # method, metric, replicates
    sweeps: pd.DataFrame  # like `summary`, with degradation and strength
    thumbnails: pd.DataFrame  # best, worst and failed examples
    folder: Path | None = field(default=None, compare=False)

    @cached_property
    def clips(self) -> pd.DataFrame:
        """A row for each method and video, with its figure in each column of `samples`."""
        aggregates = {n: c.aggregate for n, c in self.record.columns.items() if c.aggregate}
        return clips_table(self.pairs, self.samples, aggregates)

    def value(self, method: str, metric: str) -> float | None:
        """One figure of the summary."""
        value = self.summary.set_index(["method", "metric"]).at[(method, metric), "value"]
        return None if pd.isna(value) else float(value)  # type: ignore[arg-type]

    def shortfalls(self) -> dict[str, float]:
        """The methods whose coverage, in any column, is below the protocol's minimum."""
        expected = self.summary[self.summary["n_expected"] > 0]
        columns = (expected["n_scored"] / expected["n_expected"]).groupby(expected["method"]).min()
        lowest = {
            name: min(m.coverage, columns.get(name, 1)) for name, m in self.record.methods.items()
        }
        return {
            n: share for n, share in lowest.items() if share < self.record.protocol["min_coverage"]
        }
