"""Frame-exact video reading. A frame's number is its place in display order, never a time."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO, TypeAlias

import av
import numpy as np
from av.container import InputContainer

from ..core.arrays import Pixels
from .failures import FrameError, Missing, Unreadable, check_size

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi"}
MAX_FRAMES = 1_000_000

Opener: TypeAlias = Callable[[], BinaryIO]
Decoded: TypeAlias = tuple[Pixels, str] | FrameError  # pixels and codec, or why not


@dataclass(frozen=True)
class _Timeline:
    """What the packets tell without decoding."""

    times: list[int]  # of the frames, in display order
    key_times: list[int]


def count_frames(open_: Opener) -> int:
    """The number of frames that are really there, whatever the header says."""
    if timeline := _timeline(open_):
        return len(timeline.times)
    return sum(1 for _ in _decode_all(open_))


def decode_frames(open_: Opener, wanted: Collection[int]) -> Generator[tuple[int, Decoded]]:
    """Yield every wanted frame, or the reason for its absence, in ascending order."""
    left = sorted(wanted, reverse=True)
    try:
        timeline = _timeline(open_)
        frames = _decode_some(open_, timeline, left[::-1]) if timeline else _decode_all(open_)
        length = len(timeline.times) if timeline else 0
        for index, frame, codec in frames:
            length = max(length, index + 1)
            while left and left[-1] <= index:
                number = left.pop()
                yield number, (_pixels(frame), codec) if number == index else _damaged(number)
            if not left:
                return
        for number in reversed(left):
            ends = Missing(f"no frame {number}: the video has {length}")
            yield number, _damaged(number) if number < length else ends
    except Unreadable as error:
        yield from ((number, error) for number in reversed(left))


def _damaged(number: int) -> Unreadable:
    return Unreadable(f"frame {number} is damaged")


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
        raise Unreadable(f"not a readable video: {error.strerror}") from None


def _timeline(open_: Opener) -> _Timeline | None:
    """None where packets do not carry display times, so that only decoding can number frames."""
    with _video(open_) as (container, stream):
        if container.format.name == "avi":
            return None
        times, key_times, last_decode_time, packets = [], [], None, 0
        for packet in container.demux(stream):
            if not packet.size or packet.is_corrupt:
                break
            if packet.pts is None:
                return None
            if (packets := packets + 1) > MAX_FRAMES:
                raise Unreadable(f"more than the limit of {MAX_FRAMES:,} frames")
            last_decode_time = packet.dts
            if not packet.is_discard:
                times.append(packet.pts)
            if packet.is_keyframe:
                key_times.append(packet.pts)
        if len(set(times)) < len(times):
            return None
        times.sort()
        if _is_cut_off(container, stream, packets, times):
            times = _before_first_possible_gap(times, last_decode_time)
        return _Timeline(times, sorted(key_times))


def _is_cut_off(
    container: InputContainer, stream: av.VideoStream, packets: int, times: list[int]
) -> bool:
    if stream.frames:
        return packets < stream.frames
    if len(times) < 2 or not container.duration or not stream.time_base:
        return False
    step = float(np.median(np.diff(times)))
    end = (times[-1] + 1.5 * step) * float(stream.time_base)
    return end < container.duration / av.time_base


def _before_first_possible_gap(times: list[int], last_decode_time: int | None) -> list[int]:
    """Lost packets may belong between the last frames, which would then take their numbers."""
    certain = bisect_right(times, last_decode_time) if last_decode_time is not None else 0
    steps = np.diff(times)
    while 0 < certain < len(times) and steps[certain - 1] < 1.5 * steps.min():
        certain += 1
    return times[:certain]


def _decode_some(
    open_: Opener, timeline: _Timeline, wanted: list[int]
) -> Iterator[tuple[int, av.VideoFrame, str]]:
    """Decode only what the wanted frames refer to: from their key frame, and references alone."""
    numbers = {timeline.times[index]: index for index in wanted if index < len(timeline.times)}
    last_needed = {}  # for each key frame to start from, the last frame wanted after it
    for time in numbers:
        start = max(bisect_right(timeline.key_times, time) - 1, 0)
        last_needed[timeline.key_times[start] if timeline.key_times else time] = time
    with _video(open_) as (container, stream):
        decoder, unsent, decoding = stream.codec_context, set[int](), False
        for packet in container.demux(stream):
            if packet.is_keyframe and packet.pts in last_needed:
                unsent |= {t for t in numbers if packet.pts <= t <= last_needed[packet.pts]}
                decoding = True
            if not decoding or packet.pts is None:
                continue
            decoder.skip_frame = "DEFAULT" if packet.pts in numbers else "NONREF"
            unsent.discard(packet.pts)
            try:
                frames = decoder.decode(packet)
                if not unsent:
                    frames += decoder.decode(None)
            except av.InvalidDataError:
                frames, unsent = [], set()
            for frame in frames:
                if frame.pts in numbers and not frame.is_corrupt:
                    yield numbers[frame.pts], frame, decoder.name
            if not unsent:
                decoder.flush_buffers()
                decoding = False


def _decode_all(open_: Opener) -> Iterator[tuple[int, av.VideoFrame, str]]:
    with _video(open_) as (container, stream):
        index = 0
        for packet in container.demux(stream):
            if packet.is_corrupt:
                return
            for frame in stream.decode(packet):
                if index == MAX_FRAMES:
                    raise Unreadable(f"more than the limit of {MAX_FRAMES:,} frames")
                yield index, frame, stream.codec_context.name
                index += 1


def _pixels(frame: av.VideoFrame) -> Pixels:
    upright = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
    return np.ascontiguousarray(upright)
