"""What the frames show apart from any metric: statuses, sizes, codecs and near copies."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.hashing import key_of
from ..faces.track import STATUSES, FaceTrack
from ..networks.landmarks import head_angles
from ..results.marks import codec_class
from .checks.verify import Verified
from .extraction import Extracted, Extraction
from .plan import Plan
from .thumbnails import GREY

OUTSIDE = "outside the splits that are scored"
_UNLIKE_SIZES = 1.25


@dataclass(frozen=True)
class RealSummary:
    """The real side, pair by pair."""

    exclusions: list[str | None]  # the reason
    target_yaw: Array
    target_face_size: Array
    findings: dict[str, Array]  # the finder's count and confidence, as columns of the pair table
    clip_keys: Array  # by real frame, as in `Extracted`, for their thumbnails
    positions: Array
    codec: str | None
    device: str


@dataclass(frozen=True)
class SwapSummary:
    """One method's swaps, pair by pair."""

    statuses: list[str]
    reasons: list[str | None]
    target_differences: Array  # the mean absolute difference, in grey levels
    clip_keys: Array
    positions: Array
    codec: str | None
    scale: float | None
    codecs: dict[str, int]
    source_copies: int
    notes: list[str]
    pixel_digest: str


def summarise_reals(plan: Plan, reals: Extracted, device: str) -> RealSummary:
    track = reals.track
    failed = {
        row: f"{plan.frames[row]}: {track.causes[row]}"
        for row in np.flatnonzero(track.causes != "")
    }
    exclusions = [
        (failed.get(target) or failed.get(source)) if scored else OUTSIDE
        for target, source, scored in zip(
            plan.target_rows, plan.source_rows, plan.scored_pairs, strict=True
        )
    ]
    targets = track[plan.target_rows]
    has_face = targets.ok & targets.has_pixels & plan.scored_pairs
    return RealSummary(
        exclusions,
        target_yaw=np.where(
            has_face, head_angles(targets.records["points"])[:, 0].astype(float).round(2), np.nan
        ),
        target_face_size=np.where(has_face, np.sqrt(targets.areas).round(1), np.nan),
        findings=_findings(plan, track),
        clip_keys=reals.clip_keys,
        positions=reals.positions,
        codec=_codec(plan, _of_label(plan, targets, fake=False), plan.table.dataset.codec),
        device=device,
    )


def summarise_swaps(method: str, verified: Verified, extraction: Extraction) -> SwapSummary:
    plan, reals, swaps = extraction.plan, extraction.reals, verified.swaps
    track, fakes = swaps.track, _of_label(plan, swaps.track, fake=True)
    stored = plan.swaps[method].stored or {}
    seen, differences = np.flatnonzero(track.has_pixels), np.full(len(track), np.nan)
    has_targets = len(seen) and not plan.rules
    for rows in np.split(seen, range(1024, len(seen), 1024)) if has_targets else ():
        grey = extraction.extractors[GREY]
        own = swaps.matrix(grey, rows, np.uint8).astype(np.int16)
        differences[rows] = np.abs(own - reals.matrix(grey, plan.target_rows[rows], np.uint8)).mean(
            1
        )
    sizes = track.records["size"][seen] / reals.track.records["size"][plan.target_rows[seen]]
    declared = plan.protocol.methods[method].codec or plan.swaps[method].codec
    reasons = [
        f"{pair.target if plan.rules else stored.get(pair.pair_id, 'the swap')}: {cause}"
        if cause
        else None
        for pair, cause in zip(plan.table.pairs, track.causes, strict=True)
    ]
    return SwapSummary(
        statuses=[STATUSES[status] for status in track.records["status"].tolist()],
        reasons=reasons,
        target_differences=differences,
        clip_keys=swaps.clip_keys,
        positions=swaps.positions,
        codec=_codec(
            plan,
            fakes,
            plan.table.dataset.codec if plan.protocol.methods[method].copies else declared,
        ),
        scale=float(np.median(np.sqrt(sizes.prod(axis=1)))) if has_targets else None,
        codecs=dict(
            Counter(codec.decode() for codec in fakes.records["codec"][fakes.ok & fakes.has_pixels])
        ),
        source_copies=verified.source_copies,
        notes=[*verified.notes, *(_unlike_labels(plan, track) if plan.rules else ())],
        pixel_digest=key_of(track.records["digest"].tobytes().hex()),
    )


def _of_label(plan: Plan, track: FaceTrack, fake: bool) -> FaceTrack:
    labelling = plan.table.labelling
    return track[np.flatnonzero(labelling.is_fake == fake)] if labelling else track


def _unlike_labels(plan: Plan, track: FaceTrack) -> list[str]:
    """A detector may tell a row's labels apart by how their files were saved."""
    codecs, sizes = [], []
    for fake in (True, False):
        own = _of_label(plan, track, fake)
        if not own.has_pixels.any():
            return []
        codecs.append(codec_class(_codec(plan, own, None) or ""))
        sizes.append(np.median(np.sqrt(own.records["size"][own.has_pixels].prod(axis=1))))
    notes = []
    if codecs[0] != codecs[1]:
        notes.append(f"Most fakes are {codecs[0]} and most real items {codecs[1]}")
    if max(sizes) > _UNLIKE_SIZES * min(sizes):
        notes.append(f"The fakes' frames are {sizes[0] / sizes[1]:.2g}× the size of the real ones")
    return [f"{note}, which a detector may go by." for note in notes]


def _findings(plan: Plan, reals: FaceTrack) -> dict[str, Array]:
    roles = {"target": plan.target_rows, "source": plan.source_rows}
    columns = {}
    for role in list(roles)[: 1 + plan.table.has_sources]:
        own = reals[roles[role]]
        confidences = own.records["confidence"].astype(float).round(4)
        columns[f"{role}_faces"] = np.where(own.has_pixels, own.records["faces"], np.nan)
        columns[f"{role}_confidence"] = np.where(own.ok & own.has_pixels, confidences, np.nan)
    return columns


def _codec(plan: Plan, track: FaceTrack, declared: str | None) -> str | None:
    """The commonest, or what the frames have been through if their files may not tell."""
    counts = Counter(track.records["codec"][track.has_pixels].tolist())
    if counts and declared and not plan.protocol.equalise:
        return declared
    return counts.most_common(1)[0][0].decode() if counts else None
