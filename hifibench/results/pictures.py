"""The examples' faces. A run folder names each by its hash, and says where it was cut from."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..cache.store import Cache
from ..cache.table import CacheTable
from ..core.arrays import Array, Pixels
from ..media.failures import FrameError
from ..media.frames import Frame, MediaFile
from .model import ROLES, Results


def picture_table(cache: Cache) -> CacheTable:
    """JPEGs by their digests."""
    return cache.table("thumbnails", "examples")


def digest_of(picture: bytes) -> str:
    return hashlib.sha256(picture).hexdigest()[:32]


class Pictures:
    """Takes each from the run folder, else the cache, else the data, and only if its hash fits."""

    def __init__(self, results: Results, data: Path | None, methods: Mapping[str, Path]) -> None:
        """`data` and `methods` say where the dataset and the results are now."""
        self._methods = methods
        self._examples = results.thumbnails.to_dict("records")
        self._listed = {(row["method"], row["pair_id"]): row for row in self._examples}
        self._pairs, self._data = results.pairs.set_index("pair_id"), data
        self._equalise = results.record.protocol.get("equalise")
        self._table = picture_table(Cache())
        self._found: dict[str, bytes] = {}

    def of(self, example: Mapping[Any, Any]) -> list[bytes | None]:
        """Source, target and swap, for a row of `Results.thumbnails`."""
        return [self._picture(example, role) for role in ROLES]

    def of_pair(self, method: str, pair_id: str) -> list[bytes | None] | None:
        """None if the run does not list it."""
        example = self._listed.get((method, pair_id))
        return None if example is None else self.of(example)

    def lists(self, kind: str) -> bool:
        return any(row["example"] == kind for row in self._examples)

    def _picture(self, example: Mapping[Any, Any], role: str) -> bytes | None:
        if isinstance(embedded := example[role], bytes):
            return embedded
        if pd.isna(digest := example[f"{role}_digest"]):
            return None
        picture = self._found.get(digest) or self._table.get(digest)
        if picture is None:
            picture = next((p for p in self._cut(example, role) if digest_of(p) == digest), None)
        return picture and self._found.setdefault(digest, picture)

    def _cut(self, example: Mapping[Any, Any], role: str) -> Iterator[bytes]:
        """From each file that may be the one."""
        from ..media.degradations import h264
        from ..media.reader import read_frames

        pair = self._pairs.loc[example["pair_id"]]
        name = example["swap_file"] if role == "swap" else pair[role]
        index = example["swap_frame"] if role == "swap" else pair[f"{role}_frame"]
        box = example["source_box" if role == "source" else "target_box"]
        if pd.isna(name) or box is None:
            return
        moved = self._methods.get(example["method"]) if role == "swap" else None
        for file in self._files(Path(name), moved or self._data):
            try:
                decoded = next(read_frames([Frame(file, None if pd.isna(index) else int(index))]))
            except KeyError, OSError:  # another zip of that name, or a disk that has gone
                continue
            if not isinstance(decoded, FrameError):
                pixels = h264(decoded[0], self._equalise) if self._equalise else decoded[0]
                size = pixels.shape[1::-1]
                factor = np.divide(size, example["target_size"] if role == "swap" else size)
                yield report_picture(pixels, np.multiply(box, np.tile(factor, 2)), role == "swap")

    def _files(self, path: Path, root: Path | None) -> Iterator[MediaFile]:
        places = [path] if path.is_absolute() else []
        if root:  # which may stand for any of the path's folders
            places += [root.joinpath(*path.parts[n:]) for n in range(1, len(path.parts))]
        for place in places:
            file = next((p for p in (place, *place.parents) if os.path.isfile(p)), None)  # noqa: PTH113
            if file == place:
                yield MediaFile(place)
            elif file and file.suffix.lower() == ".zip":
                yield MediaFile(file, place.relative_to(file).as_posix())


def report_picture(pixels: Pixels, box: Array, synthetic: bool) -> bytes:
    from ..faces.warps import square_around
    from ..media.images import encode_image

    return encode_image(
        square_around(pixels, box, 1.4, 112), ".jpg", synthetic=synthetic, quality=80
    )
