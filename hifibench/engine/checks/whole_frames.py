"""Refusing results that are not whole frames."""

from collections import defaultdict

import numpy as np

from ...core.arrays import Array
from ...core.errors import InputError
from ...faces.track import FaceTrack
from ..jobs import ClipTask
from ..plan import Plan

STRETCH = 0.04  # sides rounded to multiples of 16 stay within this
_CROP_SCALE = 1.2  # a swap's face is rarely this much larger or smaller than its target's
_EARLY_PAIRS = 64


class WholeFrames:
    """Crops have another shape than the real frames, or their faces fill another share of them."""

    def __init__(self, plan: Plan, reals: FaceTrack) -> None:
        self._plan, self._reals = plan, reals
        self._early: dict[str, list[bool]] = defaultdict(list)

    def observe(self, task: ClipTask, swaps: FaceTrack) -> None:
        """Refuse at once if none of a method's first results has the right shape."""
        name = task.clip.method
        assert name is not None
        if self._plan.swaps[name].may_be_crops and len(seen := self._early[name]) < _EARLY_PAIRS:
            seen += self._compared(np.array(task.clip.rows), swaps)[0].tolist()
            if len(seen) >= _EARLY_PAIRS and all(seen):
                raise _refusal(name, stretched=True)

    def check(self, name: str, swaps: FaceTrack) -> None:
        if self._plan.swaps[name].may_be_crops:
            misshapen, zooms = self._compared(np.arange(len(swaps)), swaps)
            if 2 * misshapen.sum() > len(misshapen):
                raise _refusal(name, stretched=True)
            if swaps.ok.any() and abs(np.nanmedian(zooms)) > np.log(_CROP_SCALE):
                raise _refusal(name, stretched=False)

    def suspects(self, swaps: FaceTrack) -> tuple[Array, Array]:
        """Of the results that have pixels: which are misshapen, and which are zoomed."""
        misshapen, zooms = self._compared(np.arange(len(swaps)), swaps)
        return misshapen, abs(zooms) > np.log(_CROP_SCALE)

    def _compared(self, rows: Array, swaps: FaceTrack) -> tuple[Array, Array]:
        rows, swaps = rows[swaps.has_pixels], swaps[np.flatnonzero(swaps.has_pixels)]
        targets, sources = self._plan.target_rows[rows], self._plan.source_rows[rows]
        # A result on the source's frame is a whole frame, and is reported as exchanged.
        fits_source = (swaps.records["size"] == self._reals.records["size"][sources]).all(axis=1)
        likes = self._reals[targets], self._reals[np.where(fits_source, sources, targets)]
        misshapen = np.min([abs(_aspect(swaps) - _aspect(real)) for real in likes], 0) > STRETCH
        first, second = (_zoom(swaps) - _zoom(real) for real in likes)
        zooms = np.where(abs(first) < abs(second), first, second)
        return misshapen, np.where(swaps.ok, zooms, np.nan)


def _refusal(name: str, stretched: bool) -> InputError:
    cause = (
        "have another aspect ratio than their targets. Resize stretched frames back"
        if stretched
        else "have faces of another size than their targets'"
    )
    return InputError(
        f"method {name}: its results {cause}.\nIf they are face crops, give their own transforms: "
        f"--set methods.{name}.transforms=FILE, the transforms.csv of `pairs --align`, or "
        "Function(swap, align=...) in Python.\n"
        f"To locate each crop in its target instead: --set methods.{name}.transforms=auto\n"
        f"To score them as they are: --set methods.{name}.whole_frames=true"
    )


def _aspect(track: FaceTrack) -> Array:
    return np.asarray(np.log(track.records["size"][:, 0] / track.records["size"][:, 1]))


def _zoom(track: FaceTrack) -> Array:
    return np.asarray(np.log(track.areas.clip(1) / track.records["size"].prod(axis=1)) / 2)
