"""Why a frame could not be had. Each reason is a status in the results."""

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
