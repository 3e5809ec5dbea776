"""What the frames show apart from any metric: statuses, sizes, codecs and near copies."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from ..core.errors import InputError
from ..datasets.dataset import Pair
from ..media.frames import Frame
from ..networks.landmarks import head_angles
from .glances import Glances
from .sighting import Sighting

_STRETCH = 0.04  # sides rounded to multiples of 16 stay within this
_CROP_SCALE = 1.2  # a swap's face is rarely this much larger or smaller than its target's


@dataclass(frozen=True)
class Scene:
    """The real side, pair by pair."""

    exclusions: list[str | None]  # the reason
    target_yaw: list[float | None]
    target_face_size: list[float | None]
    source_glances: list[str | None]
    target_glances: list[str | None]
    codec: str | None
    device: str


@dataclass(frozen=True)
class Inspection:
    """One method's swaps, pair by pair."""

    statuses: list[str]
    reasons: list[str | None]
    target_differences: list[float | None]
    glances: list[str | None]
    codec: str | None
    scale: float | None


def inspect_scene(pairs: Sequence[Pair], reals: Mapping[Frame, Sighting], device: str) -> Scene:
    faces = [reals[pair.target].face for pair in pairs]
    return Scene(
        exclusions=[reals[pair.target].reason or reals[pair.frames[-1]].reason for pair in pairs],
        target_yaw=[
            round(float(head_angles(face.points[None])[0, 0]), 2) if face else None
            for face in faces
        ],
        target_face_size=[round(face.area**0.5, 1) if face else None for face in faces],
        source_glances=[reals[pair.source].glance if pair.source else None for pair in pairs],
        target_glances=[reals[pair.target].glance for pair in pairs],
        codec=_commonest(reals[pair.target].codec for pair in pairs),
        device=device,
    )


def inspect_method(
    pairs: Sequence[Pair],
    reals: Mapping[Frame, Sighting],
    swaps: Mapping[str, Sighting],
    glances: Glances,
) -> Inspection:
    rows, scales = [], []
    for pair in pairs:
        swap, target = swaps.get(pair.pair_id, Sighting("excluded")), reals[pair.target]
        difference = None
        if swap.glance and target.glance:
            difference = glances.difference(swap.glance, target.glance)
            scales.append(float(np.sqrt(np.prod(np.divide(swap.size, target.size)))))
        rows.append((swap.status, swap.reason, difference, swap.glance))
    statuses, reasons, differences, keys = (list(column) for column in zip(*rows, strict=True))
    codec = _commonest(swaps[pair.pair_id].codec for pair in pairs if pair.pair_id in swaps)
    return Inspection(
        statuses, reasons, differences, keys, codec, median(scales) if scales else None
    )


def refuse_crops(
    name: str,
    pairs: Sequence[Pair],
    reals: Mapping[Frame, Sighting],
    swaps: Mapping[str, Sighting],
    early: bool = False,
) -> None:
    """Refuse results that are not whole frames: they have another shape than the real ones, or
    their faces fill another share of the picture. An `early` check has seen only some pairs, so it
    refuses only if none of them has the right shape."""
    misshapen, zooms = [], []
    for pair in pairs:
        if (swap := swaps.get(pair.pair_id)) and swap.digest:
            target, source = reals[pair.target], reals[pair.frames[-1]]
            # A result on the source's frame is a whole frame, and is reported as exchanged.
            like = [target, source] if swap.size == source.size else [target]
            misshapen.append(min(abs(_aspect(swap) - _aspect(real)) for real in like) > _STRETCH)
            if swap.face and not early:
                zooms.append(min((_zoom(swap) - _zoom(real) for real in like), key=abs))
    if all(misshapen) if early and misshapen else 2 * sum(misshapen) > len(misshapen):
        cause = "have another aspect ratio than their targets. Resize stretched frames back"
    elif zooms and abs(median(zooms)) > np.log(_CROP_SCALE):
        cause = "have faces of another size than their targets'"
    else:
        return
    raise InputError(
        f"method {name}: its results {cause}.\nIf they are face crops, give their own transforms: "
        f"--set methods.{name}.transforms=FILE, the transforms.csv of `pairs --align`, or "
        "Function(swap, align=...) in Python.\n"
        f"To score them as they are: --set methods.{name}.whole_frames=true"
    )


def _aspect(frame: Sighting) -> float:
    return float(np.log(frame.size[0] / frame.size[1]))


def _zoom(frame: Sighting) -> float:
    assert frame.face is not None
    return float(np.log(frame.face.area / np.prod(frame.size)) / 2)


def _commonest(codecs: Iterable[str]) -> str | None:
    counts = Counter(filter(None, codecs))
    return max(counts, key=counts.__getitem__, default=None)
