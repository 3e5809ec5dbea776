"""Which of a table's scores belongs to each frame of a labelled set."""

import numpy as np

from ..core.arrays import Array
from ..core.errors import InputError, some
from ..datasets.dataset import Pair, PairTable
from ..datasets.labelled.base import located
from ..networks.scores import ScoreTable
from ..weights.catalogue import pick


def listed_scores(network: ScoreTable, table: PairTable) -> tuple[Array, Array]:
    """Each frame's score or NaN, and whether that is its whole video's."""
    named, folder = network.by_name, table.dataset.folder
    scores = {str(located(folder, name)): score for name, score in named.items()} | named

    def first(*names: str | None) -> float:
        return next((scores[name] for name in names if name and name in scores), np.nan)

    def both(pair: Pair) -> tuple[float, float]:
        file = pair.target.file
        if file.is_video:
            return first(pair.pair_id), first(pair.video, str(file))
        frames = None if pair.target.index is None else str(file.path.parent)
        return first(pair.pair_id, str(file)), first(pair.video, frames)

    of_frame, of_video = np.array([both(pair) for pair in table.pairs]).T
    values = np.asarray(np.where(np.isnan(of_frame), of_video, of_frame))
    if np.isnan(values).all():
        raise InputError(
            f"{pick(network.files)}: scores no item of the set, such as {table.pairs[0].video}; "
            f"it has {some(named) or 'no score'}"
        )
    return values, np.isnan(of_frame) & ~np.isnan(of_video)
