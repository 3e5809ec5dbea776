"""From frames to the face that matters in each."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache as remember
from functools import partial

import numpy as np

from ..cache.store import Cache
from ..core.arrays import Pixels
from ..core.devices import backend, one_torch_thread
from ..core.hashing import key_of
from ..datasets.dataset import Pair
from ..faces.face import Face, Shot, Size, counterpart, largest, size_of
from ..media.degradations import h264
from ..media.failures import FrameError, NoFace
from ..media.frames import DECODER_VERSION, Frame
from ..media.reader import FrameReader
from ..methods.method import Order
from .plan import Plan
from .signatures import ENGINE_VERSION

GetPixels = Callable[[], Pixels]
GetFaces = Callable[[], list[Face]]


@dataclass(frozen=True, slots=True)
class Sighting:
    """What is known of a frame. Only `ok` has a face; `no_face` still has pixels."""

    status: str
    reason: str | None = None
    digest: str = ""  # of its pixels
    size: Size = (0, 0)
    codec: str = ""
    face: Face | None = None
    alone: bool = True  # no other face is in the frame
    glance: str | None = None  # the key of its small views

    def key(self, face: Face | None = None) -> str:
        """Identifies these pixels together with a face, by default their own."""
        face = face or self.face
        return hashlib.sha256(
            self.digest.encode() + (face.to_bytes() if face else b"")
        ).hexdigest()[:32]


Suffices = Callable[[Sighting], bool]


class Sighter:
    """Thread-safe. Decodes a frame, and looks for its faces, only if the cache cannot answer."""

    def __init__(self, plan: Plan, cache: Cache, device: str) -> None:
        self.plan, self.device = plan, device
        self.searched = 0
        self._backend = backend(device)
        self._pictures = cache.shelf(
            "pictures", DECODER_VERSION, ENGINE_VERSION, plan.protocol.equalise
        )
        self._faces = cache.shelf("faces", plan.finder, self._backend)
        stored = (frame for supply in plan.supplies.values() for frame in supply.frames)
        self.reader = FrameReader([*plan.contents, *stored], cache)
        self._find = plan.protocol.finder.on_demand()

    def real(self, frame: Frame) -> tuple[Sighting, GetPixels]:
        def choose(faces: GetFaces, _: Size) -> tuple[Face | None, bool]:
            found = faces()
            return largest(found) or self.plan.table.landmarks.get(frame), len(found) < 2

        read, codec = partial(self.reader.read, frame), self.plan.table.dataset.codec
        return self._sight(self.plan.contents[frame], read, codec, choose, frame, lambda _: True)

    def swap(
        self, name: str, pair: Pair, source: Sighting, target: Sighting, suffices: Suffices
    ) -> tuple[Sighting, GetPixels]:
        """`suffices` says whether a remembered swap will do without its pixels. If not, the swap
        is identified anew, since a generator may not give the same pixels twice."""
        protocol, supply = self.plan.protocol, self.plan.supplies[name]
        given = self.plan.table.landmarks.get(pair.target)
        order = Order(
            pair,
            lambda: self.shot(pair.frames[-1], source),
            lambda: self.shot(pair.target, target),
            self.reader.read,
            self.device,
        )

        def choose(faces: GetFaces, size: Size) -> tuple[Face | None, bool]:
            assert target.face is not None
            expected = target.face.rescaled(target.size, size)
            if protocol.swap_faces == "target" or target.face is given:
                return expected, True
            return counterpart(faces(), expected, target.alone) or (
                expected if given else None
            ), True

        inputs = [self.plan.contents[frame] for frame in pair.frames], source.key(), target.key()
        recipe = supply.contents and key_of(
            supply.contents[pair.pair_id], pair.pair_id, inputs, self._backend
        )
        codec = protocol.methods[name].codec or supply.codec
        return self._sight(
            recipe or None, partial(supply.produce, order), codec, choose, "the swap", suffices
        )

    def shot(self, frame: Frame, sighting: Sighting) -> Shot:
        assert sighting.face is not None
        return Shot(self.reader.read(frame)[0], sighting.face)

    def _sight(
        self,
        recipe: str | None,
        read: Callable[[], tuple[Pixels, str]],
        declared_codec: str | None,
        choose: Callable[[GetFaces, Size], tuple[Face | None, bool]],
        name: object,
        suffices: Suffices | None,
    ) -> tuple[Sighting, GetPixels]:
        """`recipe` identifies what `read` gives, if that can be known without calling it."""
        quantiser = self.plan.protocol.equalise

        @remember
        def produce() -> tuple[Pixels, str]:
            return (h264(read()[0], quantiser), "h264") if quantiser else read()

        known = self._pictures.get(recipe) if recipe and suffices else None
        if (
            known
            and self.plan.protocol.swap_faces == "find"
            and json.loads(known)[0] not in self._faces
        ):
            known = None
        try:
            digest, width, height, codec = json.loads(known) if known else _describe(*produce())
        except FrameError as error:
            return Sighting(error.status, str(error)), lambda: produce()[0]
        if recipe and not known:
            self._pictures.put(recipe, json.dumps([digest, width, height, codec]).encode())
        codec = codec if quantiser else declared_codec or codec

        def faces() -> list[Face]:
            if (found := self._faces.get(digest)) is None:
                find, pixels = self._find(self.device), produce()[0]
                with one_torch_thread():  # a landmark's last digit can move a crop's pixels
                    found = b"".join(face.to_bytes() for face in find(pixels))
                self._faces.put(digest, found)
                self.searched += 1
            return Face.list_from(found)

        face, alone = choose(faces, (width, height))
        status, reason = ("ok", None) if face else (NoFace.status, f"{name}: no face found")
        sighting = Sighting(status, reason, digest, (width, height), codec, face, alone)
        if known and suffices and not suffices(sighting):
            return self._sight(recipe, read, declared_codec, choose, name, None)
        return sighting, lambda: produce()[0]


def _describe(pixels: Pixels, codec: str) -> tuple[str, int, int, str]:
    digest = hashlib.sha256(np.ascontiguousarray(pixels).data)
    digest.update(repr(pixels.shape).encode())
    return digest.hexdigest()[:32], *size_of(pixels), codec
