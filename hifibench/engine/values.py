"""A clip's entry in an extractor's table: one value for each frame, empty where it has none."""

import struct
from collections.abc import Sequence
from itertools import accumulate, pairwise


def pack(values: Sequence[bytes]) -> bytes:
    header = struct.pack(f"<{len(values) + 1}I", len(values), *map(len, values))
    return header + b"".join(values)


def unpack(entry: bytes) -> list[bytes]:
    count = int.from_bytes(entry[:4], "little")
    ends = accumulate(struct.unpack_from(f"<{count}I", entry, 4), initial=4 + 4 * count)
    return [entry[start:end] for start, end in pairwise(ends)]
