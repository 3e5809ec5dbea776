"""The user's files as a dataset, so that they go through the stages that a run's frames do."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..cache.store import Cache
from ..core.errors import InputError, Problems
from ..core.files import walk
from ..datasets.dataset import Labelling, PairTable, Rules
from ..datasets.labelled.base import Item, LabelledSet
from ..media.containers import VIDEO_SUFFIXES
from ..media.frames import MediaFile
from ..media.images import PICTURE_SUFFIXES
from ..protocol.loading import CHECKPOINT_SUFFIX

_MEDIA = PICTURE_SUFFIXES | VIDEO_SUFFIXES
_REPEAT = "Each detector needs a --detector of its own."


class Files(LabelledSet):
    """Items are named by their place in `paths`. Their labels are unknown, and never read."""

    kind: str = "files"
    paths: tuple[Path, ...] = ()
    follows: bool = False  # one person counts throughout a video, as in a run of pairs

    def items(self, notes: list[str]) -> list[Item]:
        return [
            Item(str(n), (MediaFile(path.absolute()),), is_fake=False)
            for n, path in enumerate(self.paths)
        ]

    def rules(self) -> Rules:
        return Rules(self.face, self.pooling, "drop")

    def pair_table(self, cache: Cache, limit: int | None = None) -> PairTable:
        pairs = [pair for group in self.groups(cache, []) for pair in group]
        labelling = Labelling(self.rules(), np.zeros(len(pairs), bool), {})
        return PairTable(self, pairs, [], {}, False, None if self.follows else labelling)


def media_in(paths: Iterable[str | Path]) -> tuple[Path, ...]:
    """Each file once, in the order given. Of a folder, the images and videos at any depth."""
    problems, files = Problems(), dict[Path, Path]()
    for path in (Path(path).expanduser() for path in paths):
        found = [path]
        if path.is_dir():
            found = [file for file in walk(path) if file.suffix.lower() in _MEDIA]
            if not found:
                problems.add(f"{path}: holds no image or video")
        elif not path.is_file():
            problems.add(f"{path}: no such file or folder" + f". {_REPEAT}" * (not path.suffix))
        elif path.suffix.lower() in (CHECKPOINT_SUFFIX, ".onnx"):
            problems.add(f"{path}: not an image or video. {_REPEAT}")
        for file in found:
            files.setdefault(file.absolute(), file)
    problems.raise_any()
    if not files:
        raise InputError("there is no file to score")
    return tuple(files.values())
