"""Which pairs are the consecutive frames of a clip."""

import numpy as np
import pandas as pd

from ..core.arrays import Array


def timelines(pairs: pd.DataFrame) -> list[Array]:
    """The rows of each clip, in order. Frames that are sampled from a video make no clip."""
    if "video" not in pairs or "target_frame" not in pairs:
        return []
    videos, numbers = (
        pd.factorize(pairs["video"])[0],
        pairs["target_frame"].fillna(-1).to_numpy(int),
    )
    order = np.lexsort((numbers, videos))
    order = order[(videos[order] >= 0) & (numbers[order] >= 0)]
    found = np.split(order, np.flatnonzero(np.diff(videos[order])) + 1)
    return [rows for rows in found if len(rows) > 1 and (np.diff(numbers[rows]) == 1).all()]


def unit(pairs: pd.DataFrame) -> str:
    """What the rows of the pair table are called."""
    return "frames" if sum(map(len, timelines(pairs))) == len(pairs) else "pairs"


def counted(pairs: pd.DataFrame) -> str:
    clips = len(timelines(pairs)) if (name := unit(pairs)) == "frames" else 0
    return f"{len(pairs):,} {name}" + (f" of {clips:,} clip{'s' * (clips > 1)}" if clips else "")
