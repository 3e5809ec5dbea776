"""The pair table as a DataFrame, and the units that statistics see in it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..datasets.dataset import Pair


def pairs_frame(pairs: Sequence[Pair]) -> pd.DataFrame:
    def text(values: list[str | None]) -> pd.Series[str]:
        return pd.Series(values, dtype="string")

    columns = {"pair_id": text([p.pair_id for p in pairs]), "group": text([p.group for p in pairs])}
    table = pd.DataFrame(columns)
    for role in ("source", "target"):
        frames = [getattr(pair, role) for pair in pairs]
        table[role] = text([frame and str(frame.file) for frame in frames])
        table[f"{role}_frame"] = pd.Series(
            [frame and frame.index for frame in frames], dtype="Int64"
        )
    for role in ("source_identity", "target_identity"):
        table[role] = text([getattr(pair, role) for pair in pairs])
    for name in dict.fromkeys(name for pair in pairs for name in pair.slices):
        table[name] = text([pair.slices.get(name) for pair in pairs])
    return table


def in_split(pairs: pd.DataFrame, split: str | None) -> Array:
    """Which pairs a metric with this `split` setting covers."""
    if split is None or "split" not in pairs:
        return np.full(len(pairs), split is None)
    return (pairs["split"].fillna("").str.lower() == split.lower()).to_numpy(bool)


def group_codes(pairs: pd.DataFrame) -> Array:
    return pd.factorize(pairs["group"])[0]


def video_codes(pairs: pd.DataFrame) -> Array:
    """Pairs share a video if the column `video` says so, or else if they share their files."""
    named = pairs["video"] if "video" in pairs else pd.Series(None, pairs.index, "string")
    keys = [pairs["group"], named, *(pairs[f].where(named.isna()) for f in ("target", "source"))]
    return pairs.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
