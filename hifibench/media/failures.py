"""Why a frame could not be had. Each reason is a status in the results."""

import errno
from typing import ClassVar

MAX_PIXELS = 64_000_000


class FrameError(Exception):
    status: ClassVar[str]


class Missing(FrameError):
    status = "missing"


class Unreadable(FrameError):
    status = "unreadable"


class NoFace(FrameError):
    status = "no_face"


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Unreadable(f"{width}×{height} is past the limit of {MAX_PIXELS:,} pixels")


def is_passing(error: Exception) -> bool:
    """Whether the machine failed and not the file. That ends the run, or it would be cached."""
    faults = errno.EIO, errno.ESTALE, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ETIMEDOUT
    return isinstance(error, MemoryError) or getattr(error, "errno", None) in faults
