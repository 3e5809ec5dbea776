"""Frame-exact video reading. A frame's number is its place in display order, never a time."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import av
import numpy as np
from av.container import InputContainer

from ..core.arrays import Pixels
from .failures import FrameError, Missing, Unreadable, check_size, is_passing

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi"}
MAX_FRAMES = 1_000_000

Opener: TypeAlias = Callable[[], BinaryIO]
Decoded: TypeAlias = tuple[Pixels, str] | FrameError  # pixels and codec, or why not


@dataclass(frozen=True)
class _Timeline:
    """What the packets tell without decoding."""

    times: list[int]  # of the frames, in display order
    key_times: list[int]


class Length(NamedTuple):
    frames: int  # that are really there
    stated: int  # in the header, or 0


def count_frames(open_: Opener) -> Length:
    with _video(open_) as (_, stream):
        stated = stream.frames
    timeline = _timeline(open_)
    return Length(len(timeline.times) if timeline else sum(1 for _ in _decode_all(open_)), stated)


def decode_frames(open_: Opener, wanted: Collection[int]) -> Iterator[tuple[int, Decoded]]:
    """Yield every wanted frame, or the reason for its absence, in ascending order."""
    left, length = deque(sorted(wanted)), 0
    try:
        if timeline := _timeline(open_):
            length = len(timeline.times)
            frames = _decode_wanted(open_, timeline, deque(n for n in left if n < length))
        else:
            frames = (
                (n, _decoded(*frame) if n in wanted else None)
                for n, frame in enumerate(_decode_all(open_))
            )
        for number, decoded in frames:
            length = max(length, number + 1)
            if decoded is not None:
                yield left.popleft(), decoded
            if not left:
                return
        yield from ((n, Missing(f"no frame {n}: the video has {length}")) for n in left)
    except Unreadable as error:
        yield from ((number, error) for number in left)


@contextmanager
def _video(open_: Opener) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    # Other formats, such as playlists, can make FFmpeg open further files and addresses.
    formats = {"format_whitelist": "mov,matroska,avi"}
    try:
        with (
            open_() as file,
            av.open(file, "r", container_options=formats, metadata_errors="ignore") as container,
        ):
            if not container.streams.video or not container.streams.video[0].codec_context:
                raise Unreadable("no video stream that can be decoded")
            stream = container.streams.video[0]
            check_size(stream.codec_context.width, stream.codec_context.height)
            stream.codec_context.thread_count = 1
            stream.codec_context.options = {"err_detect": "explode"}  # no concealed damage
            yield container, stream
    except (av.FFmpegError, OSError) as error:
        if is_passing(error) and not isinstance(error, av.FFmpegError):
            raise
        raise Unreadable(f"not a readable video: {error.strerror}") from None


def _timeline(open_: Opener) -> _Timeline | None:
    """None where packets do not carry display times, so that only decoding can number frames."""
    with _video(open_) as (container, stream):
        if container.format.name == "avi":
            return None
        packets = [(p.pts, p.dts, p.is_keyframe, p.is_discard) for p in _packets(container, stream)]
        whole = 0 < stream.frames <= len(packets)
    shown = [time for time, _, _, hidden in packets if not hidden]
    times = sorted({time for time in shown if time is not None})
    if len(times) < len(shown):
        return None
    if times and not whole:
        times = _before_first_possible_gap(times, packets[-1][1])
    return _Timeline(times, sorted(time for time, _, key, _ in packets if key and time is not None))


def _packets(container: InputContainer, stream: av.VideoStream) -> Iterator["av.Packet[Any]"]:
    """In decoding order, up to one that is cut short."""
    for count, packet in enumerate(container.demux(stream)):
        if count > MAX_FRAMES:
            raise Unreadable(f"more than the limit of {MAX_FRAMES:,} frames")
        if packet.is_corrupt:
            return
        if packet.size:
            yield packet


def _before_first_possible_gap(times: list[int], last_decode_time: int | None) -> list[int]:
    """If the end is cut off, lost frames may belong between the last ones, which would then take
    their numbers. No frame is shown before it is decoded, which bounds where that can happen."""
    certain = bisect_right(times, last_decode_time) if last_decode_time is not None else 0
    steps = np.diff(times)
    usual = np.median(steps[max(certain - 9, 0) : max(certain - 1, 1)]) if len(steps) else 0
    while certain < len(times) and (not certain or steps[certain - 1] < 1.5 * usual):
        certain += 1
    return times[:certain]


def _decode_wanted(
    open_: Opener, timeline: _Timeline, left: deque[int]
) -> Iterator[tuple[int, Decoded | None]]:
    """Start from the nearest key frames, or from the first where those do not decode alone.

    Open groups of pictures need the latter, and a video with damage earlier on the former. A
    frame that neither gives is damaged.
    """
    failures = 0
    for starts in cycle([timeline.key_times, timeline.key_times[:1]]):
        if not left:
            return
        with _video(open_) as (container, stream):
            times = [timeline.times[number] for number in left]
            for frame in _decode_times(container, stream, times, starts):
                if frame.pts != timeline.times[left[0]] or frame.is_corrupt:
                    break
                failures = 0
                yield left.popleft(), _decoded(frame, stream.codec_context.name)
        if left and (failures := failures + 1) == 2:
            failures = 0
            yield left[0], Unreadable(f"frame {left.popleft()} is damaged")


def _decode_times(
    container: InputContainer, stream: av.VideoStream, times: list[int], starts: list[int]
) -> Iterator[av.VideoFrame]:
    """Decode only the frames at these times and the references since their last start."""
    needed: dict[int | None, set[int]] = defaultdict(set)
    for time in times:
        needed[starts[max(bisect_right(starts, time) - 1, 0)] if starts else time].add(time)
    decoder, wanted, unsent = stream.codec_context, set(times), set[int]()
    for packet in _packets(container, stream):
        unsent |= needed.pop(packet.pts, set())
        if not unsent:
            continue
        decoder.skip_frame = "DEFAULT" if packet.pts in wanted else "NONREF"
        unsent -= {packet.pts}
        try:
            frames = decoder.decode(packet) + ([] if unsent else decoder.decode(None))
        except av.FFmpegError:
            return
        yield from (frame for frame in frames if frame.pts in wanted)
        if not unsent:
            decoder.flush_buffers()
            if not needed:
                return


def _decode_all(open_: Opener) -> Iterator[tuple[av.VideoFrame, str]]:
    with _video(open_) as (container, stream):
        decoder, count = stream.codec_context, 0
        for packet in _packets(container, stream):
            count += 1
            yield from ((frame, decoder.name) for frame in decoder.decode(packet))
        if count >= stream.frames:  # else lost frames may belong before those that still wait
            yield from ((frame, decoder.name) for frame in decoder.decode(None))


def _decoded(frame: av.VideoFrame, codec: str) -> Decoded:
    upright = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
    return np.ascontiguousarray(upright), codec
