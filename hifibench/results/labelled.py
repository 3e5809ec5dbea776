"""What the rows and columns of a labelled run stand for."""

import json

import pandas as pd

from ..datasets.labelled.base import ALL
from ..datasets.labelled.deepfakebench import PUBLISHED
from .lookup import ResultLookup
from .timelines import unit


def unit_of(lookup: ResultLookup, metric: str | None = None) -> str:
    """What a row's counts, or a figure's, are of."""
    if not lookup.is_labelled:
        return unit(lookup.results.pairs)
    column = lookup.columns.get(metric or "")
    return "videos" if column and column.settings.get("level") == "video" else "frames"


def item_counts(pairs: pd.DataFrame) -> str:
    counts = pairs.drop_duplicates("video")["label"].value_counts()
    items = f"{counts.get('real', 0):,} real and {counts.get('fake', 0):,} fake"
    if counts.sum() == len(pairs) and pairs["target_frame"].isna().all():
        return f"{items} images"
    kind = "videos" if pairs["target_frame"].notna().all() else "items"
    return f"{len(pairs):,} frames of {items} {kind}"


def is_cross(lookup: ResultLookup) -> bool:
    return bool(lookup.results.record.protocol["dataset"]["kind"] == "cross-dataset")


def is_ffpp(lookup: ResultLookup) -> bool:
    """Whether the items are DeepfakeBench's crops of FaceForensics++."""
    results = lookup.results
    is_crops = results.record.protocol["dataset"]["kind"] == "deepfakebench"
    return is_crops and bool(results.pairs["video"].str.startswith("FF-").any())


def set_rows(lookup: ResultLookup) -> list[str]:
    """The rows that are a whole set each."""
    return list(lookup.methods) if is_cross(lookup) else [ALL]


def set_name(lookup: ResultLookup, row: str) -> str:
    """Of the set that a row is from. Papers' names are kept for the split that they test on."""
    if is_cross(lookup):
        return row
    dataset = lookup.results.record.protocol["dataset"]
    name, split = dataset["kind"], dataset.get("split")
    if name == "deepfakebench":
        name = lookup.results.pairs["set"].iloc[0]
        name = PUBLISHED[name][0] if name in PUBLISHED else name
    return str(name if split in (None, "val" if name == "ffiw" else "test") else f"{name} {split}")


def detector_columns(lookup: ResultLookup) -> dict[str, dict[str, str]]:
    """Each detector's columns, by a key that is equal where they are measured in the same way."""
    found: dict[str, dict[str, str]] = {}
    for name, column in lookup.columns.items():
        settings = {k: v for k, v in column.settings.items() if k not in ("network", "tolerance")}
        found.setdefault(str(column.network), {})[json.dumps(settings, sort_keys=True)] = name
    return found
