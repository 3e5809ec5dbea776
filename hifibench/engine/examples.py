"""The pairs that a report shows as examples."""

import pandas as pd

from ..cache.store import Cache
from ..results.model import THUMBNAIL_COLUMNS, RunRecord
from .measure import Measurements
from .plan import Plan
from .summaries import RealSummary, SwapSummary
from .thumbnails import JPEG, Thumbnail
from .values import unpack

EXAMPLES = 4  # of each method's best, worst and failed pairs


def examples_table(
    plan: Plan, measured: Measurements, record: RunRecord, samples: pd.DataFrame, cache: Cache
) -> pd.DataFrame:
    """Each method's failed pairs, and its best and worst by the first column that ranks pairs."""
    ranking = sorted(
        (name for name, column in record.columns.items() if column.aggregate),
        key=lambda name: (
            record.columns[name].kind == "id_retrieval",
            record.columns[name].kind != "id_similarity",
        ),
    )
    rows, table = [], Thumbnail(JPEG, cache).table

    def jpeg(summary: RealSummary | SwapSummary, row: int) -> bytes | None:
        entry = table.get(summary.clip_keys[row].decode())
        return (entry and unpack(entry)[summary.positions[row]]) or None

    for method, swaps in measured.swaps.items() if plan.protocol.thumbnails else ():
        own = samples[samples["method"] == method].reset_index(drop=True)
        examples = {"failed": own.index[~own["status"].isin(["ok", "excluded"])]}
        if ranking:
            values = own.loc[own["status"] == "ok", ranking[0]].dropna()
            column = record.columns[ranking[0]]
            # The equal error rate falls as the swaps' scores rise.
            high_is_good = column.higher_is_better != (column.kind == "eer")
            order = values.sort_values(ascending=not high_is_good, kind="stable").index
            examples |= {
                "best": order[: (len(order) + 1) // 2],
                "worst": order[(len(order) + 1) // 2 :][::-1],
            }
        for role, indices in examples.items():
            for index in plan.pairs.loc[indices, "group"].drop_duplicates().index[:EXAMPLES]:
                source = jpeg(measured.reals, plan.source_rows[index])
                pictures = (
                    source if plan.table.has_sources else None,
                    jpeg(measured.reals, plan.target_rows[index]),
                    jpeg(swaps, index),
                )
                metric = None if role == "failed" else ranking[0]
                rows.append((method, own.at[index, "pair_id"], role, metric, *pictures))
    return pd.DataFrame(rows, columns=THUMBNAIL_COLUMNS)
