"""`hifibench.SwapMetrics`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor, distributed
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat, rank_zero_warn

from ..core.arrays import Array, Pixels
from ..core.errors import InputError
from ..core.hashing import key_of
from ..engine.checks.whole_frames import STRETCH
from ..media.tensors import UNIT, as_pixels
from .figures import Figures, figures_of
from .ledger import read_batches, write_batch
from .planning import protocol_of
from .seeing import Seer, apart_from_training

type Identities = Sequence[str | int] | Tensor | Array

_OTHER_RANGE = "From −1…1, pass (x + 1) / 2; from 0…255, x / 255; and clamp an unbounded output"


class SwapMetrics(Metric):
    """The figures that `hifibench.run` gives for the same pixels, from batches of tensors.

    Args:
        metrics, networks, finder, swap_faces: as in a protocol.
        coverage: `compute` also gives `coverage`, the share of the pairs that could be scored.
        options: those of any torchmetrics metric, such as `sync_on_compute`.
    """

    is_differentiable = False
    full_state_update = False

    batches: list[Tensor] | Tensor  # bytes, which no change of precision touches

    def __init__(
        self,
        metrics: Mapping[str, Any],
        *,
        networks: Mapping[str, Any] | None = None,
        finder: str | Mapping[str, Any] = "mtcnn",
        swap_faces: Literal["find", "target"] = "find",
        coverage: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        keys = {"metrics": metrics, "networks": networks or {}, "finder": finder}
        with apart_from_training():
            self.protocol = protocol_of(keys | {"swap_faces": swap_faces})
        if coverage and "coverage" in self.protocol.metrics:
            raise InputError("metrics.coverage: that name is taken; choose another")
        self._with_coverage, self._settings = coverage, key_of(repr(self.protocol))
        self._seer: Seer | None = None
        self.add_state("batches", [], dist_reduce_fx="cat")

    def update(
        self,
        swap: Tensor,
        source: Tensor | None = None,
        target: Tensor | None = None,
        source_identity: Identities | None = None,
        target_identity: Identities | None = None,
    ) -> None:
        """Images are N×3×H×W RGB in 0…1. Without identities, each picture is its own person."""
        swaps = as_pixels(swap, "swap", UNIT, _OTHER_RANGE)
        sides = {"target": (target, target_identity)}
        if source is not None or any(m.needs_sources for m in self.protocol.measured().values()):
            sides["source"] = source, source_identity
        if len({names is None for _, names in sides.values()}) > 1:
            raise InputError("give both source_identity and target_identity, or neither")
        reals = [_frames(images, role, len(swaps)) for role, (images, _) in sides.items()]
        people = [_people(names, role, len(swaps)) for role, (_, names) in sides.items()]
        if not swaps:
            return
        _check_aspect(swaps[0], reals[0][0])
        device = next((str(d) for d in (swap.device, self.device) if d.type == "cuda"), "cpu")
        with apart_from_training():
            if self._seer is None or self._seer.device != device:
                self._seer = Seer(self.protocol, device)
            entries = self._seer(swaps, reals, people)
        in_group = distributed.is_available() and distributed.is_initialized()
        self._add(write_batch(entries, distributed.get_rank() if in_group else 0, self._settings))

    def compute(self) -> dict[str, Tensor]:
        """By column. A figure that cannot be had is NaN, and a warning gives the reason."""
        figures = self._figures()
        values = {name: result.score.estimate.value for name, result in figures.results.items()}
        for name, result in figures.results.items():
            if (
                remark := result.score.estimate.reason
                if values[name] is None
                else result.score.defect
            ):
                rank_zero_warn(f"SwapMetrics: {name}: {remark}")
        if figures.statuses.total() and figures.coverage < self.protocol.min_coverage:
            counts = ", ".join(f"{n:,} {status}" for status, n in figures.statuses.most_common())
            rank_zero_warn(f"SwapMetrics: not all pairs could be scored: {counts}")
        if self._with_coverage:
            values["coverage"] = figures.coverage
        dtype = torch.float32 if self.device.type == "mps" else torch.float64
        return {
            name: torch.tensor(np.nan if value is None else value, dtype=dtype, device=self.device)
            for name, value in values.items()
        }

    def summary(self) -> pd.DataFrame:
        """By column, with intervals and counts as in a run's. All ranks must call it together."""
        with self.sync_context(self.dist_sync_fn, should_sync=self.sync_on_compute):
            results = self._figures().results
        rows = {
            name: (e.value, *(e.interval or (None, None)), r.n_expected, r.score.n_scored, e.reason)
            for name, r in results.items()
            for e in [r.score.estimate]
        }
        columns = ["value", "ci_low", "ci_high", "n_expected", "n_scored", "reason"]
        table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
        return table.astype(dict.fromkeys(columns[:3], float))

    def sync(self, *args: Any, **kwargs: Any) -> None:
        if isinstance(self.batches, list) and not self.batches:
            # torchmetrics would send floats, to ranks that expect bytes.
            self._add(b"")
        super().sync(*args, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        """A copy loads its own networks."""
        return super().__getstate__() | {"_seer": None}

    def _add(self, content: bytes) -> None:
        assert isinstance(self.batches, list), "a metric that is synced takes no batches"
        self.batches.append(torch.tensor(np.frombuffer(content, np.uint8), device=self.device))

    def _figures(self) -> Figures:
        content = dim_zero_cat(self.batches).cpu().numpy().tobytes() if len(self.batches) else b""
        with apart_from_training():
            return figures_of(self.protocol, read_batches(content))


def _frames(images: Tensor | None, role: str, count: int) -> list[Pixels]:
    if len(frames := as_pixels(images, role, UNIT, _OTHER_RANGE)) != count:
        raise InputError(f"{role} has {len(frames)} images, but swap has {count}")
    return frames


def _people(identities: Identities | None, role: str, count: int) -> list[str]:
    if identities is None:
        return [""] * count
    listed = identities.tolist() if isinstance(identities, Tensor | np.ndarray) else identities
    if isinstance(listed, Sequence) and not isinstance(listed, str):
        names = [str(name.tolist() if isinstance(name, Tensor) else name) for name in listed]
        if len(names) == count and all(names) and None not in listed:
            return names
    raise InputError(f"{role}_identity must hold a name or number for each of the {count} pairs")


def _check_aspect(swap: Pixels, target: Pixels) -> None:
    (height, width), (other_height, other_width) = swap.shape[:2], target.shape[:2]
    if abs(np.log(width * other_height / (height * other_width))) > STRETCH:
        raise InputError(
            f"swap is {width}×{height} and target {other_width}×{other_height}: a swap may have "
            "another resolution than its target, but not another aspect ratio"
        )
