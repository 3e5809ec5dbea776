"""Findings as one HTML file that needs no network."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..core.arrays import Pixels
from ..core.devices import cores, threads_each
from ..core.errors import InputError
from ..core.precision import full_precision
from ..core.progress import progress
from ..core.workers import Workers
from ..faces.warps import square_around
from ..media.degradations import h264
from ..media.failures import FrameError
from ..media.frames import Frame, MediaFile
from ..media.images import encode_image
from ..media.reader import read_frames
from ..protocol.model import Protocol
from ..render.page import filled
from .findings import Finding, Findings, PersonTrack, Sighting
from .saliency import Saliency, overlaid, saliency
from .tables import table

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # one for each track
_WORST = 3
_MOST_WORKERS = 4  # each holds a network's activations


@dataclass(frozen=True)
class _Shown:
    """One track's highest-scoring faces, as JPEGs."""

    track: PersonTrack
    colour: str
    worst: list[tuple[Sighting, bytes]]
    heat: bytes | None  # of the first of them


def as_page(findings: Findings, protocol: Protocol, device: str) -> bytes:
    saliencies = {name: saliency(network, device) for name, network in protocol.networks.items()}
    show = partial(_show, saliencies, protocol.equalise)
    count = min(cores(), _MOST_WORKERS, len(findings.rows))
    with threads_each(cores() // count), Workers(count) as workers, full_precision():
        shareable = all(network.cacheable for network in protocol.networks.values())
        work = workers.map(show, findings.rows) if shareable else map(show, findings.rows)
        shown = list(progress("Saliency", len(findings.rows), iterable=work))
    page = filled(
        "detect.html.jinja",
        table=table(findings),
        sections=zip(findings.rows, shown, strict=True),
        methods={name: own.method for name, own in saliencies.items()},
        span=_span,
    )
    return page.encode()


def _show(
    saliencies: Mapping[str, Saliency], equalise: int | None, finding: Finding
) -> list[_Shown]:
    """The few frames that are shown are read again, so that scoring need keep no pixels."""
    highest = sorted(finding.tracks, key=lambda track: -track.score.rank)[: len(_COLOURS)]
    tracks = sorted(highest, key=lambda track: track.number)
    worst = [sorted(t.sightings, key=lambda one: -one.score.rank)[:_WORST] for t in tracks]
    numbers = sorted({one.frame for own in worst for one in own}, key=lambda n: n or 0)
    frames = [Frame(MediaFile(finding.file), n) for n in numbers]
    pictures, heats = dict[int, bytes](), dict[int, bytes | None]()
    for number, decoded in zip(numbers, read_frames(frames), strict=True):
        if isinstance(decoded, FrameError):
            raise InputError(f"{finding.file} has changed since it was scored: {decoded}")
        pixels = h264(decoded[0], equalise) if equalise else decoded[0]
        for own in worst:
            for one in (one for one in own if one.frame == number):
                pictures[id(one)] = _jpeg(square_around(pixels, one.face.box, 1.4, 160))
                if one is own[0]:
                    heats[id(one)] = _heat(saliencies[finding.detector], pixels, one)
    return [
        _Shown(track, colour, [(one, pictures[id(one)]) for one in own], heats[id(own[0])])
        for track, colour, own in zip(tracks, _COLOURS, worst, strict=False)
    ]


def _heat(own: Saliency, pixels: Pixels, sighting: Sighting) -> bytes | None:
    crop = np.array(own.crop(pixels.copy(), sighting.face.copy()))
    is_picture = crop.dtype == np.uint8 and crop.shape[2:] == (3,)  # a plug-in's need not be
    return _jpeg(overlaid(crop, own.of(crop))) if is_picture else None


def _jpeg(pixels: Pixels) -> bytes:
    return encode_image(pixels, ".jpg", synthetic=False, quality=85)


def _span(finding: Finding) -> tuple[float, float]:
    """Of the chart's scores: 0 to 1, and more if a detector gives no probabilities."""
    values = [one.score.value for track in finding.tracks for one in track.sightings]
    return min(0, *values), max(1, *values)
