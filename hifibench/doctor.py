"""Whether this installation can read a video, find a face and run a network."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from .cache.store import Cache
from .core.arrays import Pixels, unit
from .core.devices import resolve_device
from .core.errors import InputError
from .core.libraries import library_versions
from .core.precision import full_precision
from .datasets.orl import Orl
from .faces.finder import Finder, with_largest_face
from .media.failures import FrameError
from .media.frames import MediaFile
from .media.images import read_image
from .media.videos import decode_frames
from .networks.network import Network
from .protocol.model import Protocol
from .weights.catalogue import Weighted
from .weights.fetch import check_obtainable, obtain
from .weights.registry import catalogue, state_of
from .weights.sessions import device_used
from .weights.store import locate, verified_digests


@dataclass(frozen=True)
class Finding:
    subject: str
    text: str
    failed: bool = False


def examine(protocol: Protocol | None, requested_device: str) -> Iterator[Finding]:
    """Nothing is downloaded. Without a protocol, missing weights are no fault."""
    versions = ", ".join(f"{name} {version}" for name, version in library_versions().items())
    yield Finding("libraries", versions)
    device = resolve_device(requested_device)
    yield Finding("device", device)
    yield from _try_stages(device)
    parts: dict[str, Weighted] = {
        name: part for name, part in catalogue().items() if isinstance(part, Finder | Network)
    }
    if protocol:
        parts = {protocol.finder.kind: protocol.finder, **protocol.used_networks()}
    with Cache() as cache:
        for name, part in parts.items():
            yield _readiness(name, part, cache, device, needed=protocol is not None)


def _readiness(name: str, part: Weighted, cache: Cache, device: str, needed: bool) -> Finding:
    try:
        if needed:
            check_obtainable(part)
        files = locate(part)
        verified_digests(part, cache)
        own = "downloads on first use" if files is None else "ready"
        state = state_of(part, cache)[0] if part.weights else own
        where = device_used(part, device)
    except InputError as error:
        return Finding(name, str(error), failed=needed)
    return Finding(name, f"on {where}; {'weights missing, ' if files is None else ''}{state}")


def _try_stages(device: str) -> Iterator[Finding]:
    """One person twice and another once, from a video to their similarities."""
    subject = "video"
    try:
        first, second, *_ = Orl(kind="orl").everyone().values()
        frames = _through_video([*first.targets[:2], second.targets[0]])
        yield Finding(subject, "decoded H.264 in MP4")
        with full_precision():
            subject = "face"
            find = Finder.named("mtcnn").on_device(device)
            images = [image for f in frames if (image := with_largest_face(f, find, device))]
            if len(images) < len(frames):
                raise InputError("MTCNN found no face in a portrait")
            yield Finding(subject, f"found by MTCNN on {device}")
            subject, network = "network", Network.named("dlib")
            model = network.load(obtain(network), device)
            rows = unit(model.forward(np.stack([model.crop(s.pixels, s.face) for s in images])))
        if not rows[0] @ rows[1] > rows[0] @ rows[2]:
            raise InputError("dlib does not tell two people apart")
        yield Finding(subject, f"dlib told two people apart on {device}")
    except Exception as error:  # a broken library can raise anything, and saying so is the job
        yield Finding(subject, f"{type(error).__name__}: {error}", failed=True)


def _through_video(portraits: list[Path]) -> list[Pixels]:
    with tempfile.TemporaryDirectory() as folder:
        with av.open(str(path := Path(folder, "test.mp4")), "w") as container:
            stream = container.add_stream("libx264", 25, width=184, height=224)
            for portrait in portraits:
                pixels = cv2.resize(read_image(portrait), (184, 224)).astype(np.uint8)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            container.mux(stream.encode(None))
        frames = []
        for _, decoded in decode_frames(MediaFile(path).open, range(len(portraits))):
            if isinstance(decoded, FrameError):
                raise decoded
            frames.append(decoded[0])
        return frames
