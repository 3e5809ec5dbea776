"""Reads the frames that a run wants, passing through each video once."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Iterator

from ..cache.store import Cache
from ..core.arrays import Pixels
from .failures import FrameError, Missing, Unreadable
from .frames import Frame, MediaFile
from .images import decode_image
from .videos import Decoded, decode_frames

KEPT_BYTES = 256 << 20
OPEN_VIDEOS = 32
_OVERHEAD_BYTES = 32 << 10  # charged for each frame, which bounds how many tiny ones are kept


class FrameReader:
    """Thread-safe. Recent frames are kept, as are wanted ones passed on the way to another."""

    def __init__(self, wanted: Iterable[Frame], cache: Cache) -> None:
        self._cache = cache
        self._wanted: dict[MediaFile, set[int]] = defaultdict(set)
        for frame in wanted:
            if frame.index is not None and frame.file.is_video:
                self._wanted[frame.file].add(frame.index)
        self._kept: OrderedDict[Frame, Decoded] = OrderedDict()
        self._kept_bytes = 0
        self._cursors: dict[MediaFile, tuple[int, Iterator[tuple[int, Decoded]]]] = {}
        self._file_locks: dict[MediaFile, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()

    def read(self, frame: Frame) -> tuple[Pixels, str]:
        """The frame's pixels, which must not be changed, and its codec."""
        with self._lock:
            file_lock = self._file_locks[frame.file]
        with file_lock:
            decoded = self._kept.get(frame)
            if decoded is None and frame.index is not None and frame.file.is_video:
                decoded = self._advance(frame.file, frame.index)
            elif decoded is None:
                decoded = self._keep(frame, _image(frame.file))
        self._cache.check_unchanged(frame.file.path)
        if isinstance(decoded, FrameError):
            raise type(decoded)(f"{frame.file}: {decoded}")
        return decoded

    def _advance(self, file: MediaFile, index: int) -> Decoded:
        with self._lock:
            position, frames = self._cursors.pop(file, (index, None))
        if frames is None or position >= index or index not in self._wanted[file]:
            self._wanted[file].add(index)
            frames = decode_frames(file.open, {i for i in self._wanted[file] if i >= index})
        for position, decoded in frames:
            self._keep(Frame(file, position), decoded)
            if position == index:
                break
        with self._lock:
            if index < max(self._wanted[file]):
                self._cursors[file] = index, frames
            if len(self._cursors) > OPEN_VIDEOS:
                del self._cursors[next(iter(self._cursors))]
        return decoded

    def _keep(self, frame: Frame, decoded: Decoded) -> Decoded:
        with self._lock:
            self._kept_bytes += _size(decoded) - _size(self._kept.pop(frame, None))
            self._kept[frame] = decoded
            while self._kept_bytes > KEPT_BYTES:
                self._kept_bytes -= _size(self._kept.popitem(last=False)[1])
        return decoded


def _size(decoded: Decoded | None) -> int:
    if decoded is None:
        return 0
    return _OVERHEAD_BYTES + (decoded[0].nbytes if isinstance(decoded, tuple) else 0)


def _image(file: MediaFile) -> Decoded:
    try:
        with file.open() as stream:
            return decode_image(stream)
    except FileNotFoundError:
        return Missing("no such file")
    except (PermissionError, IsADirectoryError) as error:
        return Unreadable(error.strerror)
    except Unreadable as error:
        return error
