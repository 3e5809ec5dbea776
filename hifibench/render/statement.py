"""The protocol in one paragraph, for a paper's methods section."""

from typing import Any

from ..core.hashing import key_of
from ..metrics.bootstrap import REPLICATES
from ..results.agreement import signed_inputs
from ..results.lookup import ResultLookup, detects, terms
from ..results.model import ColumnRecord
from ..results.timelines import counted
from .rules import labelled_data, labelled_rules

_DATASETS = {
    "ffpp": "FaceForensics++",
    "orl": "the ORL Database of Faces",
    "london": "the Face Research Lab London Set",
    "folder": "a folder of face images",
    "pairs": "a fixed table",
}
_GALLERIES = {
    "all": "all source and target frames",
    "others": "all source and target frames but the pair's own source",
    "sources": "the source frames",
    "means": "the identities' mean embeddings",
}
_CROPS = {
    **dict.fromkeys(("inception", "dinov2"), ", on aligned 256-pixel crops"),
    "i3d": ", on stretches of 16 frames around the target's face",
}
_DISTANCES = {"l2": "L2 distance", "mean_absolute": "absolute difference"}
_DEFINITIONS = {
    "id_retrieval": "the percentage of swaps for which the source's identity is "
    "{nearest} of {gallery}, by the cosine of {network} embeddings",
    "id_similarity": "the mean cosine between the {network} embeddings of swap and source",
    "pose_error": "the mean Euclidean distance in degrees between the yaw, pitch and roll of swap "
    "and target, estimated by {network}",
    "shape_error": "the mean {distance} between the {network} identity coefficients of swap and "
    "source",
    "expression_error": "the mean {distance} between the {network} expression coefficients of "
    "swap and target",
    "smd2": "the mean product of each pixel's absolute differences from its right and lower "
    "neighbours, on the aligned {size}-pixel crop in grey levels from 0 to 255",
    "frechet": "the Fréchet distance between the {network} features of the swaps and of their "
    "targets{crops}",
    "kid": "the kernel distance between the {network} features of the swaps and of their targets, "
    "without terms within a group",
    "probe_auc": "the AUC of a linear probe on frozen {network} features that tells swaps from "
    "their targets, in {folds}-fold cross-validation by group",
    "id_leakage": "the mean cosine between the {network} embeddings of swap and target",
    "lighting_error": "the mean {distance} between the {network} lighting coefficients of swap "
    "and target",
    "gaze_error": "the mean angle in degrees between the gazes of swap and target, estimated by "
    "{network}",
    "background_psnr": "the mean PSNR of swap and target outside the face, up to 100 dB",
    "background_ssim": "the mean SSIM of swap and target outside the face",
    "background_lpips": "the mean LPIPS of swap and target outside the face",
    "flicker": "the mean absolute difference in grey levels between the warping residuals of swap "
    "and target, in the face and along the target's DIS flow",
    "flow_error": "the mean distance between the DIS flows of swap and target, in the face on a "
    "256-pixel crop",
    "warping_error": "the mean square of the swap's warping residual, on a scale of 0 to 1",
    "warping_ratio": "the swap's warping error divided by its target's",
    "id_drift": "the mean absolute difference between the distances that the unit {network} "
    "embeddings of swap and target move from frame to frame",
    "tl_id": "the mean ratio of the swap's {network} cosine between adjacent frames to its "
    "target's",
    "tg_id": "the mean ratio of the swap's {network} cosine between any two frames to its target's",
    "id_variance": "the variance within a clip of the {network} cosine between swap and source",
    "mouth_sync": "the correlation of the mouth's opening with the target's, by {network}",
}


def statement(lookup: ResultLookup) -> str:
    record, pairs = lookup.results.record, lookup.results.pairs
    if "study" in record.protocol:
        return str(record.protocol["study"]["statement"])
    protocol, signed = record.protocol, signed_inputs(record)
    reused = (
        ", and swaps reuse their target's landmarks" if signed["swap_faces"] == "target" else ""
    )
    signature = key_of(sorted(column.signature for column in lookup.columns.values()))[:8]
    if lookup.is_labelled:
        data, faces = labelled_data(lookup), labelled_rules(lookup)
    else:
        data = f"{counted(pairs)} from {_dataset(protocol['dataset'])}"
        faces = [f"Faces are found by {signed['face finder']['kind'].upper()}{reused}."]
    sentences = [
        f"We evaluate with hifibench {record.hifibench} (protocol {protocol['name']}, signature "
        f"{signature}) on {data}.",
        *record.notes,
        *faces,
    ]
    if signed["equalise"]:
        sentences.append(
            "Every frame, real or swapped, is encoded as one intra-coded H.264 frame at quantiser "
            f"{signed['equalise']} before any metric sees it."
        )
    if signed["precision"] not in (None, "float32"):
        sentences.append(
            f"Networks that run in PyTorch are set to {signed['precision']} precision."
        )
    # The metrics of one detector share a sentence.
    meanings: dict[tuple[str, str], list[str]] = {}
    for name, column in lookup.columns.items():
        meanings.setdefault((_meaning(lookup, name), _conditions(column)), []).append(column.label)
    for (meaning, conditions), labels in meanings.items():
        verb = "is" if len(labels) == 1 else "are"
        sentences.append(f"{_listed(labels)} {verb} {meaning}{conditions}.")
    if unofficial := {str(c.network) for c in lookup.columns.values() if not c.official_weights}:
        sentences.append(
            f"The weights of {_listed(sorted(unofficial))} are not verified as official."
        )
    if lookup.is_labelled:
        return " ".join([*sentences, *_intervals(lookup)])
    retrieves = any(column.kind == "id_retrieval" for column in lookup.columns.values())
    sentences.append(
        "A swap that is missing, unreadable, without a face or plainly not of its target "
        + (
            "is a miss in ID retrieval and is left out of the other metrics."
            if retrieves
            else "is left out."
        )
    )
    return " ".join([*sentences, *_intervals(lookup)])


def _intervals(lookup: ResultLookup) -> list[str]:
    summary = lookup.results.summary.dropna(subset="value")
    bounded = set(summary.dropna(subset="ci_low")["metric"])
    if not bounded:
        return []
    groups = lookup.results.pairs["group"].nunique()
    related = "items" if lookup.is_labelled else "pairs"
    sentences = [
        f"Intervals are 95% expanded percentile bootstrap intervals ({REPLICATES:,} resamples) "
        f"over the groups of related {related} that a metric covers ({groups:,} in all), or "
        "Wilson intervals at 0% and 100%."
    ]
    if bare := [name for name in summary["metric"].unique() if name not in bounded]:
        labels = [lookup.columns[name].label + _on_split(lookup.columns[name]) for name in bare]
        sentences.append(f"There is no interval for {_listed(list(dict.fromkeys(labels)))}.")
    return sentences


def _dataset(dataset: dict[str, Any]) -> str:
    name = _DATASETS.get(dataset["kind"], f"the dataset {dataset['kind']}")
    details = []
    if dataset["kind"] == "ffpp":
        spacing = "consecutive" if dataset.get("consecutive") else "evenly spaced"
        details = [dataset["compression"], f"{dataset['frames']} {spacing} frames of each video"]
        details += [f"{dataset['split']} split"] * (dataset["split"] != "all")
        details += ["listed source frames"] if dataset.get("source_frames") else []
    elif "pairing" in dataset:
        details = [f"pairing: {dataset['pairing']}"]
    details += ["with duplicate identities merged"] if dataset.get("duplicates") else []
    details += ["with given landmarks"] if dataset.get("landmarks") else []
    return f"{name} ({', '.join(details)})" if details else name


def _meaning(lookup: ResultLookup, name: str) -> str:
    column = lookup.columns[name]
    settings = column.settings
    if column.kind == "overall":
        parts = (
            f"{'+' if weight > 0 else '−'} {f'{abs(weight):g} × ' * (abs(weight) != 1)}"
            + lookup.columns[term].label
            for term, weight in terms(name, column).items()
        )
        return " ".join(parts).removeprefix("+ ")
    if column.kind == "smd2" and column.network_kind != "smd2":
        return f"the mean sharpness, as measured by {column.network}"
    if column.kind not in _DEFINITIONS:
        if not detects(column):
            return f"the metric {column.kind}" + (
                f", by {column.network}" if column.network else ""
            )
        classes = "swaps (positive) and their targets"
        if lookup.is_labelled:
            classes = "fakes (positive) and real items"
        return f"computed for the detector {column.network} on {classes}"
    top, network = settings.get("top_k", 1), column.signed["network"]
    return _DEFINITIONS[column.kind].format(
        network=f"centred {column.network}" if network.get("centred") else column.network,
        crops=_CROPS.get(column.network_kind or "", ""),
        size=network.get("size", 256),
        nearest="the nearest" if top == 1 else f"among the {top} nearest",
        gallery=_GALLERIES.get(settings.get("gallery", "")),
        distance=_DISTANCES.get(settings.get("distance", "")),
        folds=settings.get("folds"),
    )


def _conditions(column: ColumnRecord) -> str:
    settings, text = column.settings, ""
    if settings.get("level") == "video":
        pooled = "probabilities" if column.aggregate and column.aggregate.log_odds else "scores"
        if column.aggregate and column.aggregate.pooling == "max":
            text += ", with each video's highest score"
        else:
            text += f", with {pooled} averaged over each video"
    elif column.aggregate and column.aggregate.level == "video":
        text += ", averaged over clips"
    if settings.get("split"):
        text += f",{_on_split(column)}"
    if step := settings.get("degradation"):
        text += f", after {step['kind']} at strength {step['strength']} of 5"
    return text


def _on_split(column: ColumnRecord) -> str:
    return f" on the {split} split" if (split := column.settings.get("split")) else ""


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
