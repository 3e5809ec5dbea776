"""Training faces: aligned once, and kept in the cache with whatever is derived from them."""

import io
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hifibench.cache.plugins import plugin_code
from hifibench.cache.store import Cache
from hifibench.core.arrays import Array, Pixels
from hifibench.core.devices import cores, threads_each
from hifibench.core.errors import InputError, some
from hifibench.core.hashing import key_of
from hifibench.core.precision import full_precision
from hifibench.core.progress import log, progress
from hifibench.core.workers import Workers
from hifibench.datasets.dataset import Dataset
from hifibench.faces.face import size_of
from hifibench.faces.finder import with_largest_face
from hifibench.faces.warps import transform
from hifibench.media.failures import Unreadable
from hifibench.media.frames import decoder_key
from hifibench.media.images import decode_image, encode_image
from hifibench.weights.checkpoints import provenance
from hifibench.weights.fetch import obtain
from hifibench.weights.store import fingerprint

from .folders import hold_one_person
from .framing import Framing
from .frozen import Frozen
from .masks import Masker
from .settings import FaceData

VERSION = 1
_CHUNK = 16
_POINT_BYTES = 5 * 2 * 4

type Indices = Sequence[int] | Array
type Lookup = Callable[[Indices], Tensor]


@dataclass(frozen=True, slots=True)
class _Image:
    person: str
    path: Path
    mirrored: bool
    key: str


def _read(path: Path) -> Pixels:
    """An InputError is the image's own fault, and so is kept. A disk's fault stops the run."""
    with path.open("rb") as stream:
        try:
            return decode_image(stream)[0]
        except Unreadable as error:
            raise InputError(f"{path}: cannot be read: {error}") from None


class TrainingFaces:
    """The usable images under a root, by index. Lookups are thread-safe and give CPU tensors."""

    def __init__(
        self, root: Path, data: FaceData, framing: Framing, cache: Cache, device: str
    ) -> None:
        self.root, self.data, self.framing = root, data, framing
        self._cache, self._device = cache, device
        obtain(data.finder)
        self._made_by = [
            VERSION,
            decoder_key(),
            plugin_code(data.finder),
            fingerprint(data.finder, cache),
            framing.model_dump(mode="json"),
            data.smallest,
            device.partition(":")[0],
        ]
        london = any((root / name).is_dir() for name in ("smiling", "smiling_front"))
        self._kind = "london" if london else "folder"
        self._crops = cache.table("training", self._made_by)
        self._items = self._aligned(list(self._listed()))
        names, self._person, self._counts = np.unique(
            [item.person for item in self._items], return_inverse=True, return_counts=True
        )
        if len(names) < 2:
            raise InputError(f"{root}: training needs faces of two people, but found {len(names)}")
        self.people: tuple[str, ...] = tuple(names.tolist())
        self.origin = provenance(self._kind, (cache.digest(item.path) for item in self._items))
        self._starts = np.cumsum(self._counts) - self._counts
        self._is_person = np.zeros(len(names), bool)  # until a recogniser has said so
        self.fingerprint = key_of([(item.person, item.key) for item in self._items])

    def __len__(self) -> int:
        return len(self._items)

    def images(self, indices: Indices) -> Tensor:
        """N×3×S×S in 0…1."""
        return self._decoded(self._keys(indices))

    def enhanced(self, indices: Indices) -> Tensor:
        """The same crops of the restored copies, if there are any."""
        suffix = "+" if self.data.enhanced else ""
        return self._decoded([key + suffix for key in self._keys(indices)])

    def points(self, indices: Indices) -> Tensor:
        """N×5×2 landmarks, in the crop's pixels."""
        stored = b"".join(v[:_POINT_BYTES] for v in self._crops.get_all(self._keys(indices)))
        return torch.tensor(np.frombuffer(stored, np.float32)).view(-1, 5, 2)

    def pairs(
        self, random: np.random.Generator, count: int, same: float
    ) -> tuple[Array, Array, int]:
        """Sources, targets, and how many of the first pairs show one person. No other pair does."""
        alike = min(int(count * same + random.random()), count)
        targets = random.integers(len(self), size=count)
        start, own = self._starts[self._person[targets]], self._counts[self._person[targets]]
        strangers = (start + own + random.integers(len(self) - own)) % len(self)
        others = np.where(
            self._is_person[self._person[targets]], start + random.integers(own), targets
        )
        sources = np.where(np.arange(count) < alike, others, strangers)
        return sources, targets, alike

    def identities(self, recogniser: Frozen) -> Lookup:
        """The recogniser's rows. They also tell which folders hold one person, as FFHQ's do not."""
        rows = self.codes(recogniser)
        step = 1 + self.data.mirror  # an image agrees with its mirror image, whoever it shows
        folders = [
            range(start, start + count, step)
            for start, count in zip(self._starts, self._counts, strict=True)
        ]
        self._is_person = hold_one_person(folders, lambda indices: rows(indices).numpy())
        if mixed := [
            name for name, one in zip(self.people, self._is_person, strict=True) if not one
        ]:
            log.warning(
                "The faces in %d of %d folders (%s) do not look like one person's, so each of "
                "their images counts as a person of its own.",
                len(mixed),
                len(self.people),
                some(mixed),
            )
        return rows

    def codes(self, helper: Frozen) -> Lookup:
        """A frozen network's rows."""
        made_by = fingerprint(helper.network, self._cache), plugin_code(helper.network)
        return self.derived(helper.network.kind, made_by, lambda images, _: helper(images))

    def masks(self, masker: Masker) -> Lookup:
        """N×1×S×S, of 0 and 1."""
        masks = masker.masks
        parser = masks.parser and fingerprint(masks.parser, self._cache)
        made_by = parser, masks.labels, masks.dilation
        return self.derived("masks", made_by, lambda *faces: masker(*faces).bool())

    def derived(
        self, name: str, made_by: Any, compute: Callable[[Tensor, Tensor], Tensor]
    ) -> Lookup:
        """Keep `compute(images, points)` for every face. `made_by` is all that decides it."""
        table = self._cache.table("training", self._made_by, name, made_by)
        lacking = [index for index, item in enumerate(self._items) if item.key not in table]
        with (
            progress(name, len(lacking), unit="face") as bar,
            ThreadPoolExecutor(cores()) as pool,  # or a GPU would mostly wait for PNG decoding
            torch.no_grad(),
            full_precision(),
        ):
            for start in range(0, len(lacking), _CHUNK):
                chunk = lacking[start : start + _CHUNK]
                faces = self._decoded(self._keys(chunk), pool.map), self.points(chunk)
                inputs = (tensor.to(self._device) for tensor in faces)
                for key, value in zip(self._keys(chunk), compute(*inputs).cpu(), strict=True):
                    np.save(stream := io.BytesIO(), value.numpy())
                    table.put(key, zlib.compress(stream.getvalue(), 1))
                bar.update(len(chunk))

        def lookup(indices: Indices) -> Tensor:
            stored = table.get_all(self._keys(indices))
            values = [np.load(io.BytesIO(zlib.decompress(value))) for value in stored]
            return torch.from_numpy(np.stack(values)).float()

        return lookup

    def _keys(self, indices: Indices) -> list[str]:
        return [self._items[index].key for index in indices]

    def _decoded(self, keys: Sequence[str], each: Callable[..., Iterator[Any]] = map) -> Tensor:
        streams = [io.BytesIO(value[_POINT_BYTES:]) for value in self._crops.get_all(keys)]
        crops = [decoded[0] for decoded in each(decode_image, streams)]
        return torch.from_numpy(np.stack(crops)).permute(0, 3, 1, 2) / 255

    def _listed(self) -> Iterator[_Image]:
        """In the order of the people's names."""
        dataset = Dataset.named(self._kind, root=self.root, people=self.data.people)
        everyone = dataset.everyone()
        for note in dataset.notes_on(everyone):
            log.warning("%s", note)
        chosen = dataset.chosen(everyone)
        for name in progress("Hashing", len(chosen), iterable=chosen, unit="person"):
            for path in dict.fromkeys([*everyone[name].targets, *everyone[name].sources]):
                digests = [self._cache.digest(file) for file in self._versions(path)]
                for mirrored in (False, True)[: 1 + self.data.mirror]:
                    yield _Image(name, path, mirrored, key_of(digests, mirrored))

    def _versions(self, path: Path) -> list[Path]:
        if self.data.enhanced is None:
            return [path]
        if not (copy := self.data.enhanced / path.relative_to(self.root)).is_file():
            raise InputError(f"data.enhanced: {copy} is missing, the restored copy of {path}")
        return [path, copy]

    def _aligned(self, listed: list[_Image]) -> list[_Image]:
        """Those that have a crop. For the others, the cache keeps the reason."""
        refused = self._cache.table("training", self._made_by, "refused")
        lacking = [i for i in listed if i.key not in self._crops and i.key not in refused]
        crop = self.framing.crop()

        def align(image: _Image) -> Iterator[tuple[str, bytes]]:
            frames = [_read(file) for file in self._versions(image.path)]
            frames = [np.ascontiguousarray(f[:, ::-1]) if image.mirrored else f for f in frames]
            if min(size_of(frames[0])) < self.data.smallest:
                raise InputError(f"{image.path}: a side is below {self.data.smallest} pixels")
            if (found := with_largest_face(frames[0], find, self._device)) is None:
                raise InputError(f"{image.path}: no face found")
            face = found.face
            points = transform(face.points, crop.matrix(face)).astype(np.float32).tobytes()
            for suffix, frame in zip(("", "+"), frames, strict=False):
                cut: Pixels = crop(frame, face.rescaled(size_of(frames[0]), size_of(frame)))
                yield image.key + suffix, points + encode_image(cut, ".png", synthetic=False)

        def keep(image: _Image) -> None:
            try:
                table, entries = self._crops, [*align(image)]
            except InputError as error:
                table, entries = refused, [(image.key, str(error).encode(errors="replace"))]
            for file in self._versions(image.path):
                self._cache.check_unchanged(file)
            for key, value in reversed(entries):  # the plain key marks it as done
                table.put(key, value)

        if lacking:
            find = self.data.finder.on_device(self._device)
            with full_precision(), threads_each(1), Workers(cores()) as workers:
                for _ in progress("Aligning", len(lacking), iterable=workers.map(keep, lacking)):
                    pass
        if left_out := [image.key for image in listed if image.key not in self._crops]:
            example = refused.get_all(left_out[:1])[0].decode()
            log.warning("Left out %d of %d images. %s", len(left_out), len(listed), example)
        return [image for image in listed if image.key in self._crops]
