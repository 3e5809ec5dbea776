"""Results that were made elsewhere and saved in a folder or a zip."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field, model_validator

from ..cache.store import Cache
from ..core.arrays import Pixels
from ..core.errors import InputError, some
from ..core.settings import UserPath
from ..datasets.dataset import Dataset, Pair, PairTable
from ..datasets.ffpp import FaceForensics
from ..datasets.ffpp_tree import refuse_deepfakebench
from ..media.failures import Missing, Unreadable
from ..media.frames import Frame, count_lengths, hash_files
from .aligned import TRANSFORMS_FILE, Transform, is_whole_frame, paste_resized, read_transforms
from .matching import match_results
from .method import Method, SwapInput, SwapSet, one_by_one, same_key

# Deepfakes learns from a whole video, and the other two methods' authors chose the source frames.
_OWN_SOURCES = ("Deepfakes", "FaceShifter", "HifiFace", "FF++_HifiFace")


class Files(Method):
    path: UserPath
    transforms: UserPath | None = None  # declares aligned crops, as does a transforms.csv in `path`
    whole_frames: bool = False  # declares that results which look like crops are not
    first_frame: int | None = Field(None, ge=0, le=1)  # the number of a video's first frame file

    def check(self) -> None:
        if not self.path.exists():
            raise InputError(f"{self.path}: no such folder")
        if not (self.transforms or self.whole_frames):
            for folder in (self.path, self.path.parent)[: 1 + (self.path.name == "frames")]:
                refuse_deepfakebench(folder)

    def supply(self, table: PairTable, cache: Cache) -> SwapSet:
        frames = match_results(self.path, table.pairs, self.first_frame)
        hash_files((frame.file for frame in frames.values()), cache)
        keys = same_key(table, "missing") | {name: f.content(cache) for name, f in frames.items()}
        notes = _odd_lengths(table.pairs, frames, cache)
        swaps = SwapSet(keys, frames, may_be_crops=not self.whole_frames, notes=notes)
        if not (transforms := self._transforms()):
            return swaps
        for name in frames:
            place = transforms.get(name)
            keys[name] += f" {place.matrix.tolist()} {place.size}" if place else " no transform"

        def paste(inputs: SwapInput) -> Pixels:
            if (place := transforms.get(inputs.pair_id)) is None:
                raise Missing(f"no transform for {inputs.pair_id}")
            assert inputs.target and inputs.stored is not None
            if is_whole_frame(inputs.stored, inputs.target.pixels, place):
                return inputs.stored
            return paste_resized(inputs.stored, inputs.target.pixels, place.matrix, place.size)

        return replace(swaps, load=lambda device: one_by_one(paste), needs=("target",))

    def _transforms(self) -> dict[str, Transform]:
        path = self.transforms or self.path / TRANSFORMS_FILE
        if not (self.transforms or path.is_file()):
            return {}
        if not (transforms := read_transforms(path)):
            raise InputError(f"{path}: the table has no rows")
        return transforms


def _odd_lengths(pairs: Sequence[Pair], results: Mapping[str, Frame], cache: Cache) -> list[str]:
    """A video that was converted to another frame rate no longer matches its target by number."""
    videos = {
        result.file: [frame.file for frame in pair.frames if frame.file.is_video]
        for pair in pairs
        if (result := results.get(pair.pair_id)) and result.file.is_video
    }
    clip_lengths = Counter(
        result.file for pair in pairs if pair.in_clip and (result := results.get(pair.pair_id))
    )
    count_lengths(videos, cache)
    odd = []
    for video, reals in videos.items():
        with suppress(Unreadable):  # its pairs get that status
            gaps = [video.length(cache).frames - real.length(cache).frames for real in reals]
            is_clip = video.length(cache).frames == clip_lengths[video]
            if gaps and min(map(abs, gaps)) > 2 and not is_clip:
                odd.append(Path(str(video)).name)
    note = (
        f"Videos with neither original's length: {some(odd)}. Where nothing "
        "moves outside the face, a changed frame rate cannot be seen."
    )
    return [note] if odd else []


class FfppFakes(Method):
    """A method's folder inside the FaceForensics++ tree. The row is left out if there is none."""

    folder: str
    first_frame: int | None = Field(None, ge=0, le=1)

    @model_validator(mode="before")
    @classmethod
    def _know_own_sources(cls, data: Any) -> Any:
        known = isinstance(data, Mapping) and data.get("folder") in _OWN_SOURCES
        return {"own_sources": True, **data} if known else data

    def is_present(self, dataset: Dataset) -> bool:
        return isinstance(dataset, FaceForensics) and self._path(dataset) is not None

    def supply(self, table: PairTable, cache: Cache) -> SwapSet:
        dataset = table.dataset
        assert isinstance(dataset, FaceForensics)
        path = self._path(dataset)
        assert path is not None
        files = Files(kind="files", path=path, whole_frames=True, first_frame=self.first_frame)
        codec = dataset.codec if dataset.tree.is_encoded_alike(path) else "its makers' own"
        return replace(files.supply(table, cache), codec=codec, is_checked=False)

    def _path(self, dataset: FaceForensics) -> Path | None:
        return dataset.tree.fakes(self.folder, dataset.compression)
