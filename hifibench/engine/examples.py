"""The pairs that a report shows as examples."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..cache.store import Cache
from ..core.arrays import Array
from ..faces.track import FaceTrack
from ..results.model import THUMBNAIL_COLUMNS, RunRecord
from ..results.pictures import digest_of, picture_table
from .clips import real_clips
from .extraction import tracks_key
from .fake_pictures import FAKE_JPEG
from .measure import Measurements
from .plan import Plan
from .summaries import RealSummary, SwapSummary
from .thumbnails import JPEG, Thumbnail
from .values import unpack
from .views import view_examples

EXAMPLES = 4  # of each method's best, worst and failed pairs


def examples_table(
    plan: Plan, measured: Measurements, record: RunRecord, samples: pd.DataFrame, cache: Cache
) -> pd.DataFrame:
    """Their pictures go to the cache, and into the table only if the protocol asks."""
    methods = () if plan.protocol.thumbnails is False else measured.swaps
    chosen = [(m, *example) for m in methods for example in _choose(plan, record, samples, m)]
    chosen += view_examples(plan, record, samples)
    pairs = np.zeros(len(plan.pairs), bool)
    pairs[[index for _, index, _, _ in chosen]] = True
    places = _places(plan, plan.frames_of(pairs), measured.reals.device, cache)
    rows, kept, labelling = [], picture_table(cache), plan.table.labelling
    taken = {name: Thumbnail(name, cache).table for name in (JPEG, FAKE_JPEG)}

    def picture(role: str, summary: RealSummary | SwapSummary, row: int) -> dict[str, Any]:
        entry = taken[FAKE_JPEG if labelling and role == "swap" else JPEG].get(
            summary.clip_keys[row].decode()
        )
        if not (jpeg := entry and unpack(entry)[summary.positions[row]]):
            return {}
        if (digest := digest_of(jpeg)) not in kept:
            kept.put(digest, jpeg)
        return {role: jpeg if plan.protocol.thumbnails else None, f"{role}_digest": digest}

    for method, index, example, metric in chosen:
        pair_id = plan.table.pairs[index].pair_id
        source, target = plan.source_rows[index], plan.target_rows[index]
        row = dict.fromkeys(THUMBNAIL_COLUMNS)
        row |= {"method": method, "pair_id": pair_id, "example": example, "metric": metric}
        if not (labelling and labelling.is_fake[index]):
            row |= picture("target", measured.reals, target)
        if not labelling or labelling.is_fake[index]:
            row |= picture("swap", measured.swaps[method], index)
        row["target_box"], row["target_size"] = places.get(target, (None, None))
        if plan.table.has_sources:
            row |= picture("source", measured.reals, source)
            row["source_box"], _ = places.get(source, (None, None))
        fake = plan.frames[target] if labelling and labelling.is_fake[index] else None
        if stored := fake or (plan.swaps[method].stored or {}).get(pair_id):
            row |= {"swap_file": str(stored.file), "swap_frame": stored.index}
        rows.append(row)
    table = pd.DataFrame(rows, columns=THUMBNAIL_COLUMNS)
    return table.astype({"swap_file": "string", "swap_frame": "Int64"})


def _choose(
    plan: Plan, record: RunRecord, samples: pd.DataFrame, method: str
) -> Iterator[tuple[int, str, str | None]]:
    """A method's failed pairs, and its best and worst by the first column that ranks pairs."""
    ranking = sorted(
        (name for name, column in record.columns.items() if column.aggregate and column.is_ranked),
        key=lambda name: (
            record.columns[name].kind == "id_retrieval",
            record.columns[name].kind != "id_similarity",
        ),
    )
    own = samples[samples["method"] == method].reset_index(drop=True)
    examples = {"failed": own.index[~own["status"].isin(["ok", "excluded"])]}
    if ranking:
        values = own.loc[own["status"] == "ok", ranking[0]].dropna()
        column = record.columns[ranking[0]]
        assert column.aggregate is not None
        high_is_good = column.higher_is_better != column.aggregate.falls_as_values_rise
        if labelling := plan.table.labelling:  # by their places, since a score has no known middle
            signs = np.where(labelling.is_fake[values.index], 1, -1)
            values = (values.rank() - (len(values) + 1) / 2) * signs
        order = values.sort_values(ascending=not high_is_good, kind="stable").index
        examples |= {
            "best": order[: (len(order) + 1) // 2],
            "worst": order[(len(order) + 1) // 2 :][::-1],
        }
    for example, indices in examples.items():
        for index in plan.pairs.loc[indices, "group"].drop_duplicates().index[:EXAMPLES]:
            yield index, example, None if example == "failed" else ranking[0]


def _places(
    plan: Plan, wanted: Array, device: str, cache: Cache
) -> dict[int, tuple[list[float], list[int]]]:
    """By real frame, its face's box and its own size."""
    tracks, places = cache.table("tracks", tracks_key(plan, device)), {}
    for clip in real_clips(plan, wanted):
        if content := tracks.get(clip.key):
            records = FaceTrack.from_bytes(content, len(clip.rows)).records
            for row, record in zip(clip.rows, records, strict=True):
                places[row] = record["box"].tolist(), record["size"].tolist()
    return places
