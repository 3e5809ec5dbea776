"""Skipping the parts of a video that the wanted frames do not depend on, where that is safe."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import Any

import av
import numpy as np

from .containers import Opener, open_video, packets

# Here a packet is one picture with a display time. Elsewhere it may be a field, a picture that
# is never shown, or two pictures, and only decoding can tell.
_CONTAINERS = {"mov", "matroska"}
_CODECS = {"h264", "hevc", "mjpeg", "prores"}


@dataclass(frozen=True)
class Gop:
    """A closed group of pictures."""

    packets: range  # their positions in the stream
    frames: range  # the numbers of those that are shown
    times: list[int]  # of those frames
    reordered: bool  # its times are not in decoding order, so the muxer knew the display order
    timed: bool  # its times can be taken for the display order


def list_gops(open_: Opener) -> list[Gop] | None:
    """From the packets of a whole file, or None if they do not tell which frames there are."""
    with open_video(open_) as stream:
        decoder = stream.codec_context
        if stream.container.format.name.split(",")[0] not in _CONTAINERS:
            return None
        if decoder.name not in _CODECS or decoder.field_order > 1:  # interlaced
            return None
        may_reorder, every = decoder.has_b_frames, packets(stream)
        if (first := next(every, None)) is None or not _decodes_alone(decoder, first):
            return None
        listed = [(p.pts, p.is_keyframe, p.is_discard) for p in chain([first], every)]
    if len({time for time, _, _ in listed} - {None}) < len(listed):
        return None
    times, keys, hidden = (np.array(column) for column in zip(*listed, strict=True))
    earliest = times == np.minimum.accumulate(times[::-1])[::-1]
    starts = np.flatnonzero(keys & earliest & (times == np.maximum.accumulate(times))).tolist()
    if starts[:1] != [0]:  # the first pictures refer to some that were cut away
        return None
    gops, count = [], 0
    for start, end in pairwise([*starts, len(times)]):
        shown = np.sort(times[start:end][~hidden[start:end]]).tolist()
        reordered = not earliest[start:end].all()
        timed = reordered or not may_reorder or end - start == 1
        frames = range(count, count := count + len(shown))
        gops.append(Gop(range(start, end), frames, shown, reordered, timed))
    return gops


def _decodes_alone(decoder: av.VideoCodecContext, packet: av.Packet[Any]) -> bool:
    """A stream that was cut where intra refresh begins has pictures that are never shown."""
    try:
        frames = decoder.decode(av.Packet(bytes(packet))) + decoder.decode(None)  # not hidden
    except av.FFmpegError:
        return False
    return len(frames) == 1 and frames[0].key_frame and not frames[0].is_corrupt


class GopDecoder:
    """Decodes groups in ascending order, passing over the others."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._decoder, self._packets = stream.codec_context, enumerate(packets(stream))

    def decode(self, gop: Gop, wanted: Collection[int]) -> Iterator[tuple[int, av.VideoFrame]]:
        """The wanted frames in order, until the decoder disagrees with the packets."""
        numbers = dict(zip(gop.times, gop.frames, strict=True))
        left = [gop.times[number - gop.frames.start] for number in sorted(wanted)]
        # In HEVC, a picture that is marked as no reference may still be one for higher layers.
        skips = gop.reordered and self._decoder.name == "h264"
        previous = -1
        try:
            for frame in self._pictures(gop, tuple(left), skips) if gop.timed else ():
                number = numbers.get(frame.pts or 0, -1)
                # Only a picture that decodes alone gives exact pixels. The stream's first does.
                unsound = previous < 0 and gop.packets.start and not frame.key_frame
                if number <= previous or gop.times[number - gop.frames.start] > left[0]:
                    return
                if unsound or frame.is_corrupt:
                    return
                previous = number
                if frame.pts == left[0]:
                    yield number, frame
                    if not (left := left[1:]):
                        return
        except av.FFmpegError:
            return

    def _pictures(self, gop: Gop, times: Sequence[int], skips: bool) -> Iterator[av.VideoFrame]:
        unsent = set(times)
        for packet in islice(self._from(gop.packets.start), len(gop.packets)):
            self._decoder.skip_frame = "NONREF" if skips and packet.pts not in unsent else "DEFAULT"
            unsent -= {packet.pts}
            yield from self._decoder.decode(packet)
            if not unsent:
                break
        yield from self._decoder.decode(None)

    def _from(self, start: int) -> Iterator[av.Packet[Any]]:
        for position, packet in self._packets:
            if position == 0 < start:  # it can name the encoder, whose quirks FFmpeg then follows
                self._decoder.decode(packet)
            if position == start and start:
                self._decoder.flush_buffers()
            if position >= start:
                yield packet
