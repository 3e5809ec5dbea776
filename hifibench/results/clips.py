"""Each video's figures, from those of its frames."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..metrics.aggregate import Aggregate


def clips_table(
    pairs: pd.DataFrame, samples: pd.DataFrame, aggregates: Mapping[str, Aggregate]
) -> pd.DataFrame:
    """A clip's `pair_id` is its video's name. A detector's column is there at video level only."""
    videos = pairs["video"] if "video" in pairs else pd.Series(index=pairs.index, dtype="string")
    clips = pairs[["pair_id", "group"]].assign(video=videos).dropna(subset="video")
    samples = samples[samples["status"] != "excluded"].reset_index(drop=True)
    frames = samples[["method", "pair_id", "status"]].reset_index(names="row").merge(clips)
    grouped = frames.assign(scored=frames["status"] == "ok").groupby(
        ["method", "video"], sort=False
    )
    table = grouped.agg(
        group=("group", "first"), n_frames=("row", "size"), n_scored=("scored", "sum")
    )
    table, codes = (
        table.reset_index().rename(columns={"video": "pair_id"}),
        grouped.ngroup().to_numpy(),
    )
    for name, aggregate in aggregates.items():
        if name not in table and (aggregate.level == "video" or not aggregate.has_classes):
            values = samples[name].to_numpy(float)[frames["row"]]
            present, video = np.unique(codes[known := ~np.isnan(values)], return_inverse=True)
            figures = aggregate.pooled(values[known], video) if known.any() else np.empty(0)
            table[name] = pd.Series(figures, present, float)
    return table
