"""One person through a clip, in columns."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..core.arrays import Array
from .face import Face, Size

STATUSES = ("excluded", "ok", "missing", "unreadable", "no_face", "mismatched")
OK = STATUSES.index("ok")

RECORD = np.dtype(
    [
        ("digest", "u8", 2),  # of the frame's pixels; zero if there are none
        ("box", "f8", 4),
        ("points", "f8", (5, 2)),
        ("size", "i4", 2),
        ("target_box", "f4", 4),  # in a swap, where its target's face is
        ("target_digest", "u8", 2),
        ("number", "i4"),  # in a swap of a clip, its frame's
        ("confidence", "f4"),  # NaN unless a finder gave one
        ("faces", "u2"),  # how many the finder saw
        ("given", "?"),  # the landmarks are the user's
        ("status", "u1"),
        ("codec", "S16"),
    ]
)


@dataclass(frozen=True, eq=False)
class FaceTrack:
    """A row for each frame. Only those that are `ok` have a face."""

    records: Array
    causes: Array  # of failures, as text; empty for the others

    @classmethod
    def excluded(cls, length: int) -> Self:
        return cls(np.zeros(length, RECORD), np.full(length, "", object))

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, rows: Array | Sequence[int]) -> FaceTrack:
        return FaceTrack(self.records[list(rows)], self.causes[list(rows)])

    def __setitem__(self, rows: Array | Sequence[int], track: FaceTrack) -> None:
        self.records[list(rows)], self.causes[list(rows)] = track.records, track.causes

    @property
    def ok(self) -> Array:
        return np.asarray(self.records["status"] == OK)

    @property
    def has_pixels(self) -> Array:
        return np.asarray(self.records["digest"].any(axis=1))

    @property
    def areas(self) -> Array:
        boxes = self.records["box"]
        return np.asarray((boxes[:, 2:] - boxes[:, :2]).prod(axis=1))

    def face(self, row: int) -> Face | None:
        record = self.records[row]
        if record["status"] != OK:
            return None
        return Face(record["box"].copy(), record["points"].copy())

    def size(self, row: int) -> Size:
        width, height = self.records["size"][row].tolist()
        return width, height

    def contents(self) -> Array:
        """For each row, bytes that are equal where the pixels and the face are."""
        width = RECORD.fields["size"][1]  # type: ignore[index]
        rows = self.records.view(np.uint8).reshape(len(self), RECORD.itemsize)
        return np.ascontiguousarray(rows[:, :width]).view(f"V{width}")[:, 0]

    def to_bytes(self) -> bytes:
        return self.records.tobytes() + "\0".join(self.causes).encode(errors="replace")

    @classmethod
    def from_bytes(cls, content: bytes, length: int) -> Self:
        causes = content[length * RECORD.itemsize :].decode().split("\0")
        return cls(np.frombuffer(content, RECORD, length), np.array(causes, object))


def track_key(content: bytes) -> str:
    """What is computed from a track's frames is cached under this, so it fits those very pixels."""
    return hashlib.sha256(content).hexdigest()[:32]
