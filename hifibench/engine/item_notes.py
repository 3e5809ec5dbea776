"""What a labelled run must say of its items: those without a face, and those that repeat."""

import pandas as pd

from ..core.errors import some
from .plan import Plan


def item_notes(plan: Plan, reasons: list[str | None]) -> list[str]:
    """`reasons` say why each frame failed."""
    frames = plan.pairs.assign(
        failed=[reason is not None for reason in reasons],
        content=[plan.contents[row] for row in plan.target_rows],
    )[plan.scored_pairs]
    if plan.table.dataset.kind != "cross-dataset":
        return _of_set(plan, frames, "")
    sets = frames.groupby("set", sort=False)
    return [note for name, own in sets for note in _of_set(plan, own, f"{name}: ")]


def _of_set(plan: Plan, frames: pd.DataFrame, prefix: str) -> list[str]:
    """Counted by label, since the fakes that are left out may be the hard ones."""
    items = frames.groupby(["label", "video"]).agg(
        failed=("failed", "all"), content=("content", "sum")
    )
    notes = []
    if items["failed"].any():
        counts = items["failed"].groupby("label").agg(["sum", "size"]).itertuples()
        lost = " and ".join(f"{n:,} of {size:,} {label}" for label, n, size in counts)
        half = plan.rules and plan.rules.faceless == "half"
        effect = "Each scores 0.5 at video level" if half else "They are left out"
        notes.append(f"{prefix}{lost} items are unreadable or show no face. {effect}.")
    scored = items[~items["failed"] & ~items["content"].str.startswith("None")]  # which has no file
    if len(copies := scored[scored["content"].duplicated()].index.get_level_values("video")):
        notes.append(f"{prefix}Copies of other items, which count again: {some(copies)}.")
    return notes
