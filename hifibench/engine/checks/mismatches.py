"""Results that are crops, thumbnails, in another channel order, or of another pair's frame."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from ...core.arrays import Array, Pixels
from ...faces.track import FaceTrack
from ...faces.warps import similarity
from ...media.outlines import CLEARLY, SIDE, green, misfit, outside
from ...results.pairs import video_codes
from ..extraction import Extracted, Extraction
from ..thumbnails import OUTLINE
from .whole_frames import WholeFrames

_CHUNK = 256
_COPY = 2.0  # grey levels of misfit, face and all
_FAR = 8.0  # a result this far from its target is looked for among the other targets


@dataclass
class Findings:
    misfits: Array  # of each result and its target, away from the face
    causes: dict[int, str] = field(default_factory=dict)  # by row, of the mismatched
    source_copies: int = 0


class Mismatches:
    def __init__(self, extraction: Extraction) -> None:
        self._plan, self._reals = extraction.plan, extraction.reals
        self._extractor = extraction.extractors[OUTLINE]

    def find(self, method: str, swaps: Extracted) -> Findings:
        plan, track = self._plan, swaps.track
        found, seen = Findings(np.zeros(len(track))), np.flatnonzero(track.has_pixels)
        if not (len(seen) and plan.swaps[method].is_checked):
            return found
        misshapen, zoomed = np.zeros((2, len(track)), bool)
        if plan.swaps[method].may_be_crops:
            misshapen[seen], zoomed[seen] = WholeFrames(plan, self._reals.track).suspects(track)
        if plan.table.has_clips:  # one that freezes as its target comes nearer is no crop
            videos = video_codes(plan.pairs)
            zoomed &= ~np.isin(videos, videos[track.ok & ~zoomed & (plan.numbers >= 0)])
        small = _far_smaller(track, self._reals.track[plan.target_rows])
        for rows in np.split(seen, range(_CHUNK, len(seen), _CHUNK)):
            own, targets = self.outlines(swaps, rows), self._real(plan.target_rows[rows])
            reals = self._reals.track[plan.target_rows[rows]].records
            cells, greens = outside(reals["box"], reals["size"]), green(own)
            found.misfits[rows] = misfit(greens, green(targets), cells)
            copies = np.zeros(len(rows), bool)
            if plan.table.has_sources and found.misfits[rows].max() > _COPY:
                near = misfit(greens, green(self._real(plan.source_rows[rows])))
                copies = near < np.minimum(_COPY, CLEARLY * found.misfits[rows])
            found.source_copies += int(copies.sum())
            for n, row in enumerate(rows.tolist()):
                if copies[n]:
                    continue
                if misshapen[row]:
                    found.causes[row] = "has another shape than its target, as a crop would"
                elif zoomed[row] and _is_crop(own[n], targets[n], track.records[row], reals[n]):
                    found.causes[row] = "is a crop of its target, or is padded"
                elif small[row]:
                    found.causes[row] = "is far smaller than the method's other results"
                elif _is_bgr(own[n], targets[n]):
                    found.causes[row] = "has red and blue exchanged (BGR for RGB)"
                elif found.misfits[row] > _FAR and (other := self._other_target(row, own[n])):
                    found.causes[row] = f"is not of its target, but of the target of {other}"
        return found

    def _other_target(self, row: int, own: Pixels) -> str | None:
        """A frame of the source's person is no evidence: that row is marked as exchanged."""
        plan, pairs, (rows, coarse) = self._plan, self._plan.table.pairs, self._coarse_targets
        nearest = rows[np.argmin(np.square(coarse - _coarse(own[None])).sum(axis=1))]
        if pairs[nearest].target_identity == pairs[row].source_identity:
            return None
        clips = [plan.clip_of_frame[target] for target in plan.target_rows[[nearest, row]]]
        if pairs[row].in_clip and clips[0] == clips[1]:  # it freezes or lags, which is scored
            return None
        frames = np.array([*plan.target_rows[[nearest, row]], plan.source_rows[row]])
        reals, mine, theirs = (
            self._reals.track.records[frames],
            green(own),
            green(self._real(frames)),
        )
        if not plan.table.names_people and misfit(mine, theirs[0]) < _COPY:
            return None
        other, *rivals = misfit(
            mine, theirs, np.logical_and(*outside(reals["box"], reals["size"])[:2])
        )
        return (
            pairs[nearest].pair_id if other < _COPY and min(rivals) > _FAR * max(1, other) else None
        )

    @cached_property
    def _coarse_targets(self) -> tuple[Array, Array]:
        plan = self._plan
        rows = np.flatnonzero(plan.scored_pairs & self._reals.track.ok[plan.target_rows])
        rows = rows[np.unique(plan.target_rows[rows], return_index=True)[1]]
        parts = np.split(plan.target_rows[rows], range(_CHUNK, len(rows), _CHUNK))
        return rows, np.concatenate([_coarse(self._real(part)) for part in parts])

    def _real(self, rows: Array) -> Array:
        return self.outlines(self._reals, rows)

    def outlines(self, frames: Extracted, rows: Array) -> Array:
        return frames.matrix(self._extractor, rows, np.uint8).reshape(-1, SIDE, SIDE, 3)


def _coarse(outlines: Array) -> Array:
    return np.asarray(
        green(outlines).reshape(-1, 8, SIDE // 8, 8, SIDE // 8).mean(axis=(2, 4))
    ).reshape(-1, 64)


def _far_smaller(swaps: FaceTrack, targets: FaceTrack) -> Array:
    """Both in pixels and against their targets, which a cap on the resolution never is."""
    seen, small = swaps.has_pixels, np.zeros(len(swaps), bool)
    areas = swaps.records["size"][seen].prod(axis=1)
    shares = areas / targets.records["size"][seen].prod(axis=1)
    small[seen] = (areas < 0.7 * np.median(areas)) & (shares < 0.7 * min(1, np.median(shares)))
    return small


def _is_bgr(own: Pixels, target: Pixels) -> bool:
    """Judged where they differ, which for a crop that was pasted back is that crop."""
    mine, theirs = (
        np.subtract(p[..., 0], p[..., 2], dtype=np.float32).ravel() for p in (own, target)
    )
    cells = abs(mine - theirs) > 8
    if cells.sum() < SIDE // 2:
        return False
    exchanged, straight = (np.linalg.norm((mine + sign * theirs)[cells]) for sign in (1, -1))
    return bool(
        exchanged < 0.25 * straight
        and np.dot(*(_standard(green(picture)[cells]) for picture in (own, target))) > 0.6
    )


def _standard(values: Array) -> Array:
    centred = values - values.mean()
    return np.asarray(centred / (np.linalg.norm(centred) + 1e-6))


def _is_crop(own: Pixels, target: Pixels, record: Array, real: Array) -> bool:
    """Whether it fits its target, around the face, when the two are laid on each other."""
    from scipy.optimize import minimize

    start = similarity(*((r["points"] + 0.5) / r["size"] * SIDE - 0.5 for r in (record, real)))
    smooth = cv2.GaussianBlur(own, (0, 0), 0.4 / np.linalg.norm(start[0, :2]))
    mine, theirs = green(smooth).reshape(SIDE, SIDE), green(target)
    around = outside(real["box"][None], real["size"][None], reach=0.4)[0]

    def fit(change: Array) -> float:
        """A swap moves the landmarks, so they give only the start."""
        zoom = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), 2 * change[0], 1 + change[1] / 25)
        matrix = zoom @ np.vstack([start, (0, 0, 1)])
        matrix[:, 2] += change[2:]
        placed, covered = (
            cv2.warpAffine(a, matrix, (SIDE, SIDE)).ravel() for a in (mine, np.ones_like(mine))
        )
        cells = around & (covered > 0.999)
        return float(misfit(placed, theirs, cells)) if cells.sum() > 2 * SIDE else 255.0

    steps = {"initial_simplex": np.vstack([np.zeros(4), np.eye(4)]), "maxfev": 100}
    best, plain = (
        minimize(fit, np.zeros(4), method="Nelder-Mead", options=steps),
        misfit(green(own), theirs),
    )
    return bool(plain > _FAR and best.fun < CLEARLY * plain)
