"""A comparison's cached rows as features. Its real frames are the rows that the targets get."""

import numpy as np

from ..core.arrays import Array
from ..faces.track import STATUSES
from ..metrics.metric import Features, NetworkMetric
from ..networks.comparison import Comparison
from ..results.pairs import group_codes, video_codes
from .extraction import Extracted, Extraction
from .extractors import feature_name

_COUNTED = STATUSES.index("ok"), STATUSES.index("no_face")


def compared_features(
    extraction: Extraction, swaps: Extracted, metric: NetworkMetric, rows: Array
) -> tuple[Features, Array]:
    """Of those among `rows` at which a comparison ends and the target can be judged; and those."""
    plan, extractor = extraction.plan, extraction.extractors[feature_name(metric)]
    network, seen = plan.protocol.network(metric.network), swaps.compared or swaps
    assert isinstance(network, Comparison)
    counted = (np.isin(seen.track.records["status"], _COUNTED) & seen.track.has_pixels)[rows]
    if network.span > 1:
        videos, numbers = video_codes(plan.pairs.iloc[rows]), plan.numbers[rows]
        ends = network.ends_at(numbers) & _spanned(videos, numbers, network.span)
        scored = np.zeros(len(rows), bool)
        scored[counted] = _spanned(videos[counted], numbers[counted], network.span)
        rows, counted = rows[ends], scored[ends]
    both = seen.matrix(extractor, rows[counted]) if counted.any() else np.empty((0, 0))
    own, usual = (half[:, network.outputs[metric.output]] for half in np.hsplit(both, 2))
    swap, real = np.full((2, len(rows), max(1, own.shape[1])), np.nan, np.float32)
    if counted.any():
        swap[counted], real[counted] = own, usual
    judged = ~counted | np.isfinite(real).all(axis=1)
    # Where the swap is absent, its target's row is unknown. Any usual one keeps the pair expected.
    known = real[counted & judged]
    real[~counted] = known.max(axis=0) if len(known) else 1
    rows, each = rows[judged], np.arange(judged.sum())
    pairs = plan.pairs.iloc[rows]
    features = Features(
        swap[judged],
        counted[judged],
        group_codes(pairs),
        video_codes(pairs),
        real[judged],
        real_identities=each,
        real_is_source=np.zeros(len(rows), bool),
        source_rows=each,
        target_rows=each,
        numbers=plan.numbers[rows],
    )
    return features, rows


def why_nothing_compares(network: Comparison) -> str:
    if network.span > 1:
        return f"no target has {network.span} consecutive frames with a face"
    return "the faces fill their targets' frames"


def _spanned(videos: Array, numbers: Array, span: int) -> Array:
    """Whether the frames before each, as many as make up the span, are all among these."""
    places = videos.astype(np.int64) << 32 | numbers
    return np.asarray(np.all([np.isin(places - back, places) for back in range(1, span)], axis=0))
