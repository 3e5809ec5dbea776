"""Ways to divide the pairs: by the target's yaw and size, and by the dataset's own columns."""

from itertools import pairwise

import numpy as np
import pandas as pd

from ..core.arrays import Array

_NOT_SLICES = {"pair_id", "group", "video", "target_yaw", "target_face_size"} | {
    f"{role}{part}"
    for role in ("source", "target")
    for part in ("", "_frame", "_identity", "_faces", "_confidence")
}
OF_FRAMES = ("target yaw", "face size", "yaw")  # the slices that cut through videos
_YAW_EDGES = (15, 30)
_MOST_LEVELS = 12


def slices(pairs: pd.DataFrame, labelled: bool = False) -> dict[str, dict[str, Array]]:
    """By column and level, which pairs belong. Columns that do not divide the pairs are absent."""
    skipped = {"label"} if labelled else set()  # a slice of one label has no figure
    sizes = pairs["target_face_size"]
    found = {
        "yaw" if labelled else "target yaw": _bands(pairs["target_yaw"].abs(), _YAW_EDGES, "°"),
        "face size": _bands(sizes, _thirds(sizes), " px"),
    }
    for name in pairs.columns.difference(list(_NOT_SLICES | skipped), sort=False):
        values = pairs[name].astype("string")
        numbers = pd.to_numeric(values, errors="coerce").astype(float)
        if values.nunique() <= _MOST_LEVELS:
            levels = sorted(values.dropna().unique())
            found[name] = {v: (values == v).fillna(False).to_numpy(bool) for v in levels}
        elif numbers.count() == values.count():
            found[name] = _bands(numbers, _thirds(numbers), "")
        else:
            continue
        found[name]["not stated"] = found[name].get("not stated", False) | values.isna().to_numpy()
        if labelled:
            found[name] = _with_both_labels(found[name], (pairs["label"] == "fake").to_numpy(bool))
    present = {n: {k: rows for k, rows in v.items() if rows.any()} for n, v in found.items()}
    return {name: levels for name, levels in present.items() if len(levels) > 1}


def _with_both_labels(levels: dict[str, Array], is_fake: Array) -> dict[str, Array]:
    """Where one label alone states the column, as with `made_by`, each level gets the other."""
    for label in (is_fake, ~is_fake):
        if levels["not stated"][label].all():
            return {name: rows | label for name, rows in levels.items() if (rows & ~label).any()}
    return levels


def _thirds(values: pd.Series[float]) -> tuple[float, ...]:
    edges = values.quantile([1 / 3, 2 / 3]).dropna()
    return tuple(sorted({float(f"{edge:.3g}") for edge in edges}))


def _bands(values: pd.Series[float], edges: tuple[float, ...], unit: str) -> dict[str, Array]:
    if not edges:
        return {}
    names = [f"under {edges[0]:g}", *(f"{a:g} to {b:g}" for a, b in pairwise(edges))]
    bands = np.where(values.isna(), -1, np.digitize(values, edges))
    named = [name + unit for name in names] + [f"{edges[-1]:g}{unit} and over"]
    return {name: bands == band for band, name in enumerate(named)}
