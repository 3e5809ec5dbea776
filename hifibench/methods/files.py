"""Results that were made elsewhere and saved in a folder or a zip."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ..cache.store import Cache
from ..core.arrays import Pixels
from ..core.errors import InputError, some
from ..core.settings import UserPath
from ..datasets.dataset import Dataset, Pair, PairTable
from ..datasets.ffpp import FaceForensics
from ..datasets.ffpp_tree import refuse_deepfakebench
from ..media.failures import Missing, Unreadable
from ..media.frames import Frame, count_lengths, hash_files
from .advice import why_nothing_matches
from .aligned import (
    TRANSFORMS_FILE,
    Transform,
    is_whole_frame,
    paste_located,
    paste_resized,
    read_transforms,
)
from .matching import ResultFiles
from .method import Method, SwapInput, SwapSet, one_by_one, same_key
from .patterns import checked_pattern

# Deepfakes learns from a whole video, and the other two methods' authors chose the source frames.
_OWN_SOURCES = ("Deepfakes", "FaceShifter", "HifiFace", "FF++_HifiFace")


class Files(Method):
    path: UserPath
    pattern: Annotated[str, BeforeValidator(checked_pattern)] | None = None  # of the files' names
    # Declares aligned crops, as does a transforms.csv in `path`. `auto` locates each in its target.
    transforms: Literal["auto"] | UserPath | None = Field(None, union_mode="left_to_right")
    whole_frames: bool = False  # declares that results which look like crops are not
    first_frame: int | None = Field(None, ge=0, le=1)  # the number of a video's first frame file

    _name: str = "NAME"

    def called(self, name: str) -> Self:
        """With its row's name, so that advice can be pasted as it is."""
        named = self.model_copy()
        named._name = name
        return named

    def check(self) -> None:
        if not self.path.exists():
            raise InputError(f"{self.path}: no such folder")
        if not (self.transforms or self.whole_frames):
            for folder in (self.path, self.path.parent)[: 1 + (self.path.name == "frames")]:
                refuse_deepfakebench(folder)

    def supply(self, table: PairTable, cache: Cache) -> SwapSet:
        frames = self._match(table, cache)
        hash_files((frame.file for frame in frames.values()), cache)
        keys = same_key(table, "missing") | {name: f.content(cache) for name, f in frames.items()}
        notes = _odd_lengths(table.pairs, frames, cache)
        swaps = SwapSet(keys, frames, may_be_crops=not self.whole_frames, notes=notes)
        if self.transforms == "auto":
            keys = {name: f"{key} located" for name, key in keys.items()}
            return replace(swaps, keys=keys, load=lambda _: one_by_one(_located), needs=("target",))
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

    def _match(self, table: PairTable, cache: Cache) -> dict[str, Frame]:
        files = ResultFiles(self.path)
        pairs = _unmerged(table, cache) if self.pattern else table.pairs
        if not (frames := files.match(pairs, self.pattern, self.first_frame)):
            pairs = _unmerged(table, cache)
            raise InputError(why_nothing_matches(files, pairs, self.pattern, self._name))
        return frames

    def _transforms(self) -> dict[str, Transform]:
        path = Path(self.transforms or self.path / TRANSFORMS_FILE)
        if not (self.transforms or path.is_file()):
            return {}
        if not (transforms := read_transforms(path)):
            raise InputError(f"{path}: the table has no rows")
        return transforms


def _located(inputs: SwapInput) -> Pixels:
    assert inputs.target and inputs.stored is not None
    return paste_located(inputs.stored, inputs.target)


def _unmerged(table: PairTable, cache: Cache) -> Sequence[Pair]:
    """Files are named after the dataset's own identities, which `duplicates` replaces."""
    if not table.dataset.duplicates:
        return table.pairs
    dataset = table.dataset.model_copy(update={"duplicates": None})
    return dataset.pair_table(cache, len(table.pairs)).pairs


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
