"""Tables that users lay over a dataset."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.tables import read_table
from ..faces.face import Face, typical_boxes
from ..media.frames import Frame


def read_duplicates(path: Path, identities: Collection[str]) -> dict[str, str]:
    """For each identity listed, the first of all the names that its person has."""
    unpadded = {name.lstrip("0"): name for name in identities}
    names: dict[str, set[str]] = {}
    for row in read_table(path, ["identity", "same_as"]):
        both = {row["identity"], row["same_as"]}
        for name in both:
            if name not in identities and name in unpadded:
                raise InputError(f"{row.place}: '{name}' has lost the zeros of '{unpadded[name]}'")
        merged = both.union(*(names.get(name, ()) for name in both))
        names.update(dict.fromkeys(merged, merged))
    return {name: min(others) for name, others in names.items()}


def read_landmarks(path: Path, frames: Collection[Frame]) -> dict[Frame, Face]:
    """Faces for the images that the table names by the end of their paths."""
    columns = [f"{axis}{point}" for point in range(1, 6) for axis in "xy"]
    by_name = defaultdict(list)
    for frame in frames:
        by_name[frame.file.path.name].append(frame)
    rows = read_table(path, ["image", *columns])
    points = np.array([[row.number(name) for name in columns] for row in rows]).reshape(-1, 5, 2)
    with np.errstate(invalid="ignore"):
        sound = np.isfinite(points).all(axis=(1, 2)) & (np.ptp(points, axis=1).min(axis=1) >= 2)
        boxes = typical_boxes(points)
    faces = {}
    for row, box, five, is_sound in zip(rows, boxes, points, sound, strict=True):
        parts = tuple(part for part in re.split(r"[/\\]", row["image"]) if part not in ("", "."))
        found = (
            [f for f in by_name[parts[-1]] if f.file.path.parts[-len(parts) :] == parts]
            if parts
            else []
        )
        if found and found[0].file.is_video:
            found = [frame for frame in found if frame.index == row.index("frame")]
            if row.index("frame") is None:
                raise InputError(f"{row.place}: {row['image']} is a video, so it needs a `frame`")
        if len(found) > 1 or (found and found[0] in faces):
            raise InputError(f"{row.place}: '{row['image']}' does not name one image, once")
        if not is_sound:
            raise InputError(f"{row.place}: expected five distinct points, in pixels")
        faces.update(dict.fromkeys(found, Face(box, five)))
    return faces
