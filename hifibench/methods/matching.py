"""Which result file belongs to which pair. Files are matched by name, never by position."""

import os
import unicodedata
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from ..core.errors import InputError, some
from ..core.files import is_litter, walk
from ..datasets.dataset import Pair
from ..datasets.ffpp_tree import REENCODED
from ..media.containers import VIDEO_SUFFIXES
from ..media.frames import Frame, MediaFile, open_archive
from ..media.images import PICTURE_SUFFIXES

_SUFFIXES = VIDEO_SUFFIXES | PICTURE_SUFFIXES


def match_results(path: Path, pairs: Sequence[Pair], first_frame: int | None) -> dict[str, Frame]:
    """By pair_id: `<pair_id>.png`, `<video>.mp4` or `<video>/<frame>.png`, at any depth."""
    named: dict[str, list[MediaFile]] = defaultdict(list)
    numbered: dict[str, dict[int, list[MediaFile]]] = defaultdict(lambda: defaultdict(list))
    videos = {_normal(pair.video) for pair in pairs if pair.video}
    for folder, name, file in _listing(path):
        stem, suffix = os.path.splitext(_normal(name))  # noqa: PTH122
        if suffix.lower() not in _SUFFIXES:
            continue
        if file.is_video and stem.removesuffix(REENCODED) in videos:
            stem = stem.removesuffix(REENCODED)
        video, _, number = stem.rpartition("_")
        if (
            number.isdecimal()
            and not file.is_video
            and (video := video or _normal(folder)) in videos
        ):
            numbered[video][int(number)].append(file)
        named[stem].append(file)
    _check_shift(path, pairs, named.keys())
    starts = _starts_of_clips(pairs, numbered) if first_frame is None else {}
    if first_frame is None:
        _check_numbering(path, pairs, {v: own for v, own in numbered.items() if v not in starts})

    frames = {}
    for pair in pairs:
        index, video = pair.target.index, _normal(pair.video or "")
        claims = [
            f for f in named.get(_normal(pair.pair_id), ()) if index is not None or not f.is_video
        ]
        if video and index is not None:
            if pair.pair_id == f"{pair.video}_{index:04d}":  # such a name is a frame's number
                claims = []
            claims += [file for file in named.get(video, ()) if file.is_video]
            claims += numbered.get(video, {}).get(index + starts.get(video, first_frame or 0), [])
        if len(set(claims)) > 1:
            raise InputError(f"several files claim the pair {pair.pair_id}: {some(claims)}")
        if claims:
            frames[pair.pair_id] = Frame(claims[0], index)
    if not frames:
        found = some(files[0].member or files[0].path.name for files in named.values())
        name = f"{pairs[0].video}.mp4" if pairs[0].in_clip else f"{pairs[0].pair_id}.png"
        raise InputError(
            f"{path}: no file is named after a pair, such as {name}; it holds "
            f"{found or 'no images or videos'}. In a name the target comes first, then the source."
        )
    return frames


def _normal(name: str) -> str:
    """macOS stores accents as separate characters."""
    return unicodedata.normalize("NFC", name)


def _listing(path: Path) -> Iterator[tuple[str, str, MediaFile]]:
    """Every file, after its folder's name and its own."""
    if path.is_dir():
        yield from ((file.parts[-2], file.name, MediaFile(file)) for file in walk(path))
    elif zipfile.is_zipfile(path):
        try:
            members = open_archive(path).namelist()
        except zipfile.BadZipFile as error:
            raise InputError(f"{path}: a damaged zip: {error}") from None
        for member in members:
            inner = PurePosixPath(member.replace("\\", "/"))
            if not any(map(is_litter, inner.parts)):
                yield inner.parent.name, inner.name, MediaFile(path, member)
    else:
        raise InputError(f"{path}: not a folder, a zip or a .safetensors checkpoint")


def _starts_of_clips(
    pairs: Sequence[Pair], numbered: dict[str, dict[int, list[MediaFile]]]
) -> dict[str, int]:
    """As many consecutive files as a clip has frames are its frames, wherever the numbers start."""
    lengths = Counter(_normal(pair.video or "") for pair in pairs if pair.in_clip)
    return {
        video: min(own)
        for video, own in numbered.items()
        if len(own) == max(own) - min(own) + 1 == lengths[video]
    }


def _check_numbering(
    path: Path, pairs: Sequence[Pair], numbered: dict[str, dict[int, list[MediaFile]]]
) -> None:
    """Frames numbered from one would each be scored against the next frame's target."""
    wanted = defaultdict(set)
    for pair in pairs:
        if pair.video in numbered and pair.target.index is not None:
            wanted[pair.video].add(pair.target.index)
    from_one = [
        video
        for video, indices in wanted.items()
        if not (numbers := numbered[video].keys()) <= indices
        and (min(numbers) == 1 or numbers <= {index + 1 for index in indices})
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
