"""Which result file belongs to which pair. Files are matched by name, never by position."""

import os
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ..core.errors import InputError, some
from ..core.files import is_litter, walk
from ..datasets.dataset import Pair
from ..datasets.ffpp_tree import REENCODED
from ..media.frames import Frame, MediaFile, open_archive
from .patterns import FRAME, SUFFIXES, names_of, normal, numberings, tail

type _Named = dict[str, list[MediaFile]]
type _Numbered = dict[str, dict[int, list[MediaFile]]]  # by video, then by number


class ResultFiles:
    """The pictures and videos in a folder or a zip, at any depth."""

    def __init__(self, path: Path) -> None:
        self.path = path
        split = ((os.path.splitext(normal(name)), file) for name, file in _listing(path))  # noqa: PTH122
        self.stems = [(stem, file) for (stem, suffix), file in split if suffix.lower() in SUFFIXES]

    def match(
        self, pairs: Sequence[Pair], pattern: str | None, first_frame: int | None
    ) -> dict[str, Frame]:
        """By pair_id. The usual names are `<pair_id>.png`, `<video>.mp4`, `<video>/<frame>.png`."""
        renamed = [_renamed(pair, pattern) for pair in pairs] if pattern else pairs
        videos = {normal(pair.video) for pair in renamed if pair.video}
        named, numbered = self._by_pattern(pattern, videos) if pattern else self._as_usual(videos)
        _check_shift(self.path, renamed, named.keys())
        if pattern and not pattern.endswith(FRAME):
            _check_lengths(self.path, renamed, numbered)
        starts = _starts_of_clips(renamed, numbered) if first_frame is None else {}
        if first_frame is None:
            unsure = {video: own for video, own in numbered.items() if video not in starts}
            _check_numbering(self.path, renamed, unsure)
        frames = {}
        for own, pair in zip(pairs, renamed, strict=True):
            index, video = pair.target.index, normal(pair.video or "")
            claims = [
                f
                for f in named.get(normal(pair.pair_id), ())
                if index is not None or not f.is_video
            ]
            if video and index is not None:
                if pair.pair_id == f"{pair.video}_{index:04d}":  # such a name is a frame's number
                    claims = []
                claims += [file for file in named.get(video, ()) if file.is_video]
                number = index + starts.get(video, first_frame or 0)
                claims += numbered.get(video, {}).get(number, [])
            if len(set(claims)) > 1:
                raise InputError(f"several files claim the pair {own.pair_id}: {some(claims)}")
            if claims:
                frames[own.pair_id] = Frame(claims[0], index)
        if pattern:
            _check_owners(pairs, frames, pattern)
        return frames

    def _as_usual(self, videos: set[str]) -> tuple[_Named, _Numbered]:
        named, numbered = _empty()
        for path, file in self.stems:
            folder, _, stem = tail(f"{normal(self.path.name)}/{path}", 2).rpartition("/")
            if file.is_video and stem.removesuffix(REENCODED) in videos:
                stem = stem.removesuffix(REENCODED)
            video, _, number = stem.rpartition("_")
            if number.isdecimal() and not file.is_video and (video := video or folder) in videos:
                numbered[video][int(number)].append(file)
            named[stem].append(file)
        return named, numbered

    def _by_pattern(self, pattern: str, videos: set[str]) -> tuple[_Named, _Numbered]:
        named, numbered = _empty()
        for path, file in self.stems:
            name = tail(path, pattern.count("/") + 1)
            if FRAME not in pattern:
                named[name].append(file)
            elif not file.is_video:
                for video, number in numberings(name):
                    if video in videos:
                        numbered[video][number].append(file)
        return named, numbered


def _empty() -> tuple[_Named, _Numbered]:
    return defaultdict(list), defaultdict(lambda: defaultdict(list))


def _renamed(pair: Pair, pattern: str) -> Pair:
    names = names_of(pair, pattern)
    return replace(pair, pair_id=names.picture, slices={"video": names.clip})


def _check_owners(pairs: Sequence[Pair], frames: Mapping[str, Frame], pattern: str) -> None:
    """A picture is the result of one pair, and a video that of one clip."""
    by_file, by_frame = dict[MediaFile, Pair](), dict[Frame, Pair]()
    for pair in pairs:
        if frame := frames.get(pair.pair_id):
            other = by_file.setdefault(frame.file, pair)
            if frame.file.is_video and other.video == pair.video:
                other = by_frame.setdefault(frame, pair)
            if other is not pair:
                raise InputError(
                    f"the pattern {pattern} is ambiguous: it gives {frame.file} to both "
                    f"{other.pair_id} and {pair.pair_id}. Add the field that tells them apart"
                )


def _listing(path: Path) -> Iterator[tuple[str, MediaFile]]:
    """Every file, after its path from there."""
    if path.is_dir():
        depth = len(path.parts)
        yield from (("/".join(file.parts[depth:]), MediaFile(file)) for file in walk(path))
    elif zipfile.is_zipfile(path):
        try:
            members = open_archive(path).namelist()
        except zipfile.BadZipFile as error:
            raise InputError(f"{path}: a damaged zip: {error}") from None
        for member in members:
            inner = PurePosixPath(member.replace("\\", "/"))
            if not any(map(is_litter, inner.parts)):
                yield str(inner), MediaFile(path, member)
    else:
        raise InputError(f"{path}: not a folder, a zip or a .safetensors checkpoint")


def _starts_of_clips(pairs: Sequence[Pair], numbered: _Numbered) -> dict[str, int]:
    """Files that span a clip's length are its frames, wherever the numbers start.

    A clip that lacks its first or last frame is numbered as all the whole ones are.
    """
    lengths = Counter(normal(pair.video or "") for pair in pairs if pair.in_clip)
    ends = {video: (min(own), max(own)) for video, own in numbered.items() if video in lengths}
    starts = {v: first for v, (first, last) in ends.items() if last - first + 1 == lengths[v]}
    if len(usual := set(starts.values())) != 1:
        return starts
    start = usual.pop()
    return {
        v: start for v, (first, last) in ends.items() if start <= first <= last < start + lengths[v]
    }


def _check_lengths(path: Path, pairs: Sequence[Pair], numbered: _Numbered) -> None:
    """Frames at another rate are matched by content only if their names end in their numbers."""
    for video, length in Counter(pair.video or "" for pair in pairs if pair.in_clip).items():
        if (count := len(numbered.get(video, ()))) > length:
            raise InputError(
                f"{path}: {video} has {count:,} frames for a clip of {length:,}. To have them "
                f"matched by content, save them as a video, or with {FRAME} last in their names"
            )


def _check_numbering(path: Path, pairs: Sequence[Pair], numbered: _Numbered) -> None:
    """Frames numbered from one would each be scored against the next frame's target."""
    wanted, clips = defaultdict(set), {pair.video for pair in pairs if pair.in_clip}
    for pair in pairs:
        if pair.video in numbered and pair.target.index is not None:
            wanted[pair.video].add(pair.target.index)
    from_one = [
        video
        for video, indices in wanted.items()
        if (min(numbers := numbered[video].keys()) == 1 and video in clips)  # its last may be lost
        or (
            not numbers <= indices
            and (min(numbers) == 1 or numbers <= {index + 1 for index in indices})
        )
    ]
    if len(from_one) > len(wanted) / 2:
        raise InputError(
            f"{path}: the frames of {from_one[0]} seem to be numbered from 1. "
            "Say so with the method's setting first_frame=1, or set first_frame=0."
        )


def _check_shift(path: Path, pairs: Sequence[Pair], names: Iterable[str]) -> None:
    """Results 0 to 99 for the pairs 1 to 100 would nearly all find a pair, and the wrong one."""
    if all(pair.pair_id.isdecimal() for pair in pairs) and len(pairs) > 1:
        wanted, found = {int(p.pair_id) for p in pairs}, {int(n) for n in names if n.isdecimal()}
        if any(found == {number + shift for number in wanted} for shift in (-1, 1)):
            raise InputError(
                f"{path}: files are numbered from {min(found)}, but the pairs from {min(wanted)}"
            )
