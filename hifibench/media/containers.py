"""Opening a video file, whatever its suffix says."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import av
from av.stream import Disposition

from .failures import Unreadable, check_size, is_passing

VIDEO_SUFFIXES = frozenset(
    ".mp4 .m4v .mov .3gp .mkv .webm .avi .mpg .mpeg .m1v .m2v .vob .ts .mts .m2ts .flv .wmv".split()  # noqa: SIM905
)
MAX_FRAMES = 1_000_000

type Opener = Callable[[], BinaryIO]

_OPTIONS = {
    # Other formats, such as playlists, can make FFmpeg open further files and addresses.
    "format_whitelist": "mov,matroska,avi,mpeg,mpegvideo,mpegts,flv,asf",
    "fflags": "-genpts",  # a time that PyAV made up says nothing of a frame's place
}
_MATROSKA, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"


@contextmanager
def open_video(open_: Opener, strict: bool = True) -> Iterator[av.VideoStream]:
    try:
        with open_() as file, av.open(file, "r", container_options=_OPTIONS) as container:
            moving = [
                stream
                for stream in container.streams.video
                if Disposition.attached_pic not in stream.disposition
            ]
            if not moving or not moving[0].codec_context:
                raise Unreadable("no video stream that can be decoded")
            decoder = moving[0].codec_context
            check_size(decoder.width, decoder.height)
            decoder.thread_count = 1
            decoder.options = {"err_detect": "explode"} if strict else {}  # no concealed damage
            yield moving[0]
    except (av.FFmpegError, OSError) as error:
        if is_passing(error) and not isinstance(error, av.FFmpegError):
            raise
        raise Unreadable(
            "not a readable video in any of the containers MP4, MOV, Matroska, WebM, AVI, MPEG, "
            f"FLV and WMV: {error.strerror}"
        ) from None


def packets(stream: av.VideoStream) -> Iterator[av.Packet[Any]]:
    """In decoding order."""
    assert isinstance(stream.container, av.container.InputContainer)
    for count, packet in enumerate(p for p in stream.container.demux(stream) if p.size):
        if count >= MAX_FRAMES:
            raise Unreadable(f"more than the limit of {MAX_FRAMES:,} frames")
        yield packet


def is_cut_off(open_: Opener) -> bool:
    """Whether the file has fewer bytes than its container declares. MPEG streams declare none.

    A header's frame count cannot tell: an edit list hides frames, and AVI counts dropped ones.
    """
    with open_() as file:
        start, size = file.read(128), file.seek(0, io.SEEK_END)
        if start.startswith(_MATROSKA):
            return _matroska_end(start) > size
        end = 0
        while end < size and (length := _box_length(file, end)):
            end += length
        return end > size


def _matroska_end(start: bytes) -> int:
    at = start.find(_SEGMENT) + len(_SEGMENT)
    if not len(_SEGMENT) <= at < len(start):
        return 0
    width = 9 - start[at].bit_length()
    unknown = (1 << 7 * width) - 1  # as a live recording states it
    length = int.from_bytes(start[at : at + width]) & unknown
    return 0 if length == unknown else at + width + length


def _box_length(file: BinaryIO, at: int) -> int:
    """Of the RIFF chunk or MP4 box that starts here, or 0."""
    file.seek(at)
    header = file.read(16)
    if header.startswith(b"RIFF"):
        length = int.from_bytes(header[4:8], "little")
        return 0 if length in (0, 0xFFFFFFFF) else 8 + length  # a piped file states none
    if header[4:8] not in b"ftyp moov mdat moof mfra sidx styp free skip wide uuid meta".split():
        return 0
    length = int.from_bytes(header[:4])
    return int.from_bytes(header[8:]) if length == 1 else length
