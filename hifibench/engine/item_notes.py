"""What a labelled run must say of its items: those without a score, and those that repeat."""

import numpy as np
import pandas as pd

from ..core.errors import some
from ..networks.scores import ScoreTable
from .listed import listed_scores
from .plan import Plan


def item_notes(plan: Plan, reasons: list[str | None]) -> list[str]:
    """`reasons` say why each frame failed."""
    frames = plan.pairs.assign(
        failed=[reason is not None for reason in reasons],
        content=[plan.contents[row] for row in plan.target_rows],
    )[plan.scored_pairs]
    sets = {"": frames}
    if plan.table.dataset.kind == "cross-dataset":
        sets = {f"{name}: ": own for name, own in frames.groupby("set", sort=False)}
    notes = [note for prefix, own in sets.items() for note in _of_set(plan, own, prefix)]
    for name, network in plan.protocol.used_networks().items():
        if isinstance(network, ScoreTable):
            unlisted = pd.Series(np.isnan(listed_scores(network, plan.table)[0]), plan.pairs.index)
            for prefix, own in sets.items():
                lost = unlisted[own.index].groupby([own["label"], own["video"]]).all()
                notes += _lost(plan, lost, prefix, f"have no score in {name}'s table")
    return notes


def _lost(plan: Plan, lost: pd.Series[bool], prefix: str, cause: str) -> list[str]:
    """Counted by label, since the fakes that are left out may be the hard ones."""
    counts = lost.groupby("label").agg(["sum", "size"]).itertuples()
    shares = " and ".join(f"{n:,} of {size:,} {label}" for label, n, size in counts)
    half = plan.rules and plan.rules.faceless == "half"
    effect = "Each scores 0.5 at video level" if half else "They are left out"
    return [f"{prefix}{shares} items {cause}. {effect}."] if lost.any() else []


def _of_set(plan: Plan, frames: pd.DataFrame, prefix: str) -> list[str]:
    items = frames.groupby(["label", "video"]).agg(
        failed=("failed", "all"), content=("content", "sum")
    )
    notes = _lost(plan, items["failed"], prefix, "are unreadable or show no face")
    scored = items[~items["failed"] & ~items["content"].str.startswith("None")]  # which has no file
    if len(copies := scored[scored["content"].duplicated()].index.get_level_values("video")):
        notes.append(f"{prefix}Copies of other items, which count again: {some(copies)}.")
    return notes
