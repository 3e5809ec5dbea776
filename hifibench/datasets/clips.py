"""Rows of a pair table whose target is a whole video, or a folder of its frames."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..cache.store import Cache
from ..core.errors import InputError
from ..media.failures import Unreadable
from ..media.frames import Frame, MediaFile, count_lengths, hash_files
from ..media.sequences import frames_in
from .dataset import Pair


def with_frames_of_clips(pairs: list[Pair], cache: Cache, notes: list[str]) -> list[Pair]:
    """Each clip becomes a pair for each frame, `<pair_id>_<number>`, of the video `<pair_id>`."""
    if not (files := dict.fromkeys(pair.target.file for pair in pairs if pair.in_clip)):
        return pairs
    videos = [file for file in files if file.is_video]
    hash_files(videos, cache)
    count_lengths(videos, cache)
    frames = {file: _frames(file, cache, notes) for file in files}
    return [
        part
        for pair in pairs
        for part in (_pairs(pair, frames[pair.target.file]) if pair.in_clip else [pair])
    ]


def _pairs(clip: Pair, frames: Sequence[Frame]) -> Iterator[Pair]:
    slices = {**clip.slices, "video": clip.pair_id}
    for frame in frames:
        yield replace(
            clip, pair_id=f"{clip.pair_id}_{frame.index:04d}", target=frame, slices=slices
        )


def _frames(file: MediaFile, cache: Cache, notes: list[str]) -> list[Frame]:
    if not file.is_video:
        return frames_in(file.path)
    try:
        if not (length := file.length(cache)).frames:
            raise Unreadable("it has no frames")
    except Unreadable as error:
        raise InputError(
            f"{file}: {error}. Its length decides the pairs: replace it, or remove its row."
        ) from None
    if not length.whole:
        notes.append(
            f"The target {file.path.name} is cut off or damaged: "
            f"its clip is the {length.frames:,} frames that can be read."
        )
    return [Frame(file, number) for number in range(length.frames)]
