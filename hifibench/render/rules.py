"""What a labelled run scored, and how its frames became scores, in words."""

from ..datasets.labelled.base import ALL
from ..results.agreement import signed_inputs
from ..results.labelled import is_cross, is_ffpp, item_counts, set_name
from ..results.lookup import ResultLookup


def labelled_data(lookup: ResultLookup) -> str:
    pairs, dataset = lookup.results.pairs, lookup.results.record.protocol["dataset"]
    parts = []
    for row, own in pairs.groupby("set") if is_cross(lookup) else [(ALL, pairs)]:
        name = set_name(lookup, str(row))
        source = (
            "a labelled set" + name.removeprefix("labelled")
            if dataset["kind"] == "labelled"
            else name
        )
        at = f" at {dataset['compression']}" if name == "dfd" or is_ffpp(lookup) else ""
        parts.append(f"{item_counts(own)} from {source}{at}")
    return "; ".join(parts)


def labelled_rules(lookup: ResultLookup) -> list[str]:
    record = lookup.results.record
    signed, frames = signed_inputs(record), record.protocol["dataset"]["frames"]
    rules, sentences = signed["rules"], []
    has_videos = lookup.results.pairs["target_frame"].notna().any()
    if all(column.network_kind == "scores" for column in lookup.columns.values()):
        sentences.append("The scores were made elsewhere, and no frame is decoded.")
    elif rules["aligned"]:
        sentences.append(f"The frames are DeepfakeBench's aligned crops, up to {frames} a video.")
    else:
        sentences += [f"Each video gives {frames} evenly spaced frames."] if has_videos else []
        choice = (
            "the largest is scored"
            if rules["face"] == "largest"
            else "a frame takes the highest score of those with at least half the largest's area"
        )
        sentences.append(
            f"Faces are found by {signed['face finder']['kind'].upper()}, and {choice}."
        )
    if has_videos:
        pooling = "mean" if rules["pooling"] == "mean" else "highest"
        sentences.append(f"A video's score is the {pooling} of its frames'.")
    drops = rules["faceless"] == "drop"
    faceless = (
        "so is an item that has no score"
        if drops
        else "an item that has no score takes 0.5 at video level"
    )
    return [*sentences, f"A frame that is unreadable or has no face is left out, and {faceless}."]
