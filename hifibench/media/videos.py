"""Frame-exact video reading. Frame n is the nth picture that FFmpeg shows, never a time."""

from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import av

from ..core.arrays import Pixels
from .containers import Opener, is_cut_off, open_video, packets
from .display import as_shown
from .failures import FrameError, Missing, Unreadable
from .gops import Gop, GopDecoder, list_gops

type Decoded = tuple[Pixels, str] | FrameError  # pixels and codec, or why not
type _Pictures = Generator[tuple[av.VideoFrame, av.VideoStream]]


class Length(NamedTuple):
    frames: int  # that are really there
    whole: bool  # false if the file is cut off, or damage hides the rest


class _Damaged(Unreadable):
    """The decoder, which is its argument, has failed."""


def count_frames(open_: Opener) -> Length:
    whole = not is_cut_off(open_)
    if whole and (gops := list_gops(open_)):
        return Length(gops[-1].frames.stop, True)
    count = 0
    try:
        for _ in _every_picture(open_, whole):
            count += 1
    except _Damaged:
        whole = False
    return Length(count, whole)


def decode_frames(open_: Opener, wanted: Collection[int]) -> Iterator[tuple[int, Decoded]]:
    """Yield every wanted frame, or the reason for its absence, in ascending order."""
    left = sorted(wanted, reverse=True)
    try:
        whole = not is_cut_off(open_)
        gops = list_gops(open_) if whole else None
        with closing(_PlainDecoder(open_, whole)) as plain:
            for number, decoded in _by_gop(open_, gops, left[::-1], plain) if gops else ():
                left.pop()
                yield number, decoded
            while left:
                decoded = _beyond(left[-1], gops[-1].frames.stop) if gops else plain.at(left[-1])
                yield left.pop(), decoded
    except Unreadable as error:
        yield from ((number, error) for number in reversed(left))


def _by_gop(
    open_: Opener, gops: list[Gop], wanted: list[int], plain: _PlainDecoder
) -> Iterator[tuple[int, Decoded]]:
    """A group that does not decode alone is reached from the video's start."""
    with open_video(open_) as stream:
        decoder, chosen = GopDecoder(stream), set(wanted)
        for gop in gops:
            left = sorted(chosen.intersection(gop.frames))
            for number, frame in decoder.decode(gop, tuple(left)) if left else ():
                left.remove(number)
                yield number, _decoded(frame, stream)
            yield from ((number, plain.at(number)) for number in left)


class _PlainDecoder:
    """Decodes every picture from the start, and numbers them by counting."""

    def __init__(self, open_: Opener, whole: bool) -> None:
        self._pictures, self._count = _every_picture(open_, whole), 0
        self._damage: Unreadable | None = None

    def at(self, number: int) -> Decoded:
        """Numbers must rise from call to call."""
        try:
            for frame, stream in self._pictures:
                self._count += 1
                if self._count > number:
                    return _decoded(frame, stream)
        except _Damaged:
            self._damage = Unreadable(f"damaged from frame {self._count} on")
        return self._damage or _beyond(number, self._count)

    def close(self) -> None:
        self._pictures.close()


def _every_picture(open_: Opener, whole: bool) -> _Pictures:
    shown = 0
    try:
        for picture in _pictures(open_, whole, strict=True):
            shown += 1
            yield picture
    except _Damaged as damage:
        # H.264 that was trimmed at an open group names pictures that are gone, but needs none.
        if damage.args != ("h264",) or any(f.is_corrupt for f, _ in _pictures(open_, whole, False)):
            raise
        yield from islice(_pictures(open_, whole, strict=False), shown, None)


def _pictures(open_: Opener, whole: bool, strict: bool) -> _Pictures:
    with open_video(open_, strict) as stream:
        decoder, started = stream.codec_context, False
        for packet in packets(stream):
            if packet.is_corrupt and not whole:
                return
            started |= packet.is_keyframe
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                if started:
                    raise _Damaged(decoder.name) from None
                continue  # a recording can begin between key frames
            yield from ((frame, stream) for frame in frames)
        if whole:  # else lost frames may belong before those that still wait
            yield from ((frame, stream) for frame in decoder.decode(None))


def _decoded(frame: av.VideoFrame, stream: av.VideoStream) -> Decoded:
    if frame.is_corrupt:
        return Unreadable("the frame is damaged")
    try:
        return as_shown(frame, stream), stream.codec_context.codec.canonical_name
    except av.FFmpegError:
        return Unreadable(f"FFmpeg cannot turn its colour space, in {frame.format.name}, into RGB")


def _beyond(number: int, length: int) -> Missing:
    return Missing(f"no frame {number}: the video has {length}")
