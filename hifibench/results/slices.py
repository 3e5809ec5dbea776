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
_YAW_EDGES = (15, 30)
_MOST_LEVELS = 12


def slices(pairs: pd.DataFrame) -> dict[str, dict[str, Array]]:
    """By column and level, which pairs belong. Columns that do not divide the pairs are absent."""
    sizes = pairs["target_face_size"]
    found = {
        "target yaw": _bands(pairs["target_yaw"].abs(), _YAW_EDGES, "°"),
        "face size": _bands(sizes, _thirds(sizes), " px"),
    }
    for name in pairs.columns.difference(list(_NOT_SLICES), sort=False):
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
    present = {n: {k: rows for k, rows in v.items() if rows.any()} for n, v in found.items()}
    return {name: levels for name, levels in present.items() if len(levels) > 1}


def _thirds(values: "pd.Series[float]") -> tuple[float, ...]:
    edges = values.quantile([1 / 3, 2 / 3]).dropna()
    return tuple(sorted({float(f"{edge:.3g}") for edge in edges}))


def _bands(values: "pd.Series[float]", edges: tuple[float, ...], unit: str) -> dict[str, Array]:
    if not edges:
        return {}
    names = [f"under {edges[0]:g}", *(f"{a:g} to {b:g}" for a, b in pairwise(edges))]
    bands = np.where(values.isna(), -1, np.digitize(values, edges))
    named = [name + unit for name in names] + [f"{edges[-1]:g}{unit} and over"]
    return {name: bands == band for band, name in enumerate(named)}
