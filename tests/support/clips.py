"""Short clips of ORL's faces, which sway before a textured wall."""

import cv2
import numpy as np
from support.faces import frame_of, orl, save, write_csv

LENGTH = 8
TEMPORAL = {
    "flicker": {"kind": "flicker"},
    "flow_error": {"kind": "flow_error"},
    "id_drift": {"kind": "id_drift", "network": "dlib"},
}


def swaying(person, length=LENGTH):
    """The wall pans, so that every frame can be told from the others outside the face."""
    noise = np.random.default_rng(person).integers(40, 200, (12, 60, 3), np.uint8)
    wall, frames = cv2.resize(noise, (960, 160), interpolation=cv2.INTER_CUBIC), []
    for n in range(length):
        frame = wall[:, 3 * n % 700 :][:, :224].copy()
        move = cv2.getRotationMatrix2D((46, 56), 4 * np.sin(n / 2), 1)
        move[:, 2] += 66 + 6 * np.sin(n / 3), 24
        cv2.warpAffine(orl(person), move, (224, 160), frame, borderMode=cv2.BORDER_TRANSPARENT)
        frames.append(frame)
    return np.array(frames)


def save_frames(folder, frames, first=0):
    for number, frame in enumerate(frames, first):
        save(folder / f"{number:03d}.png", frame)
    return folder


def clip_protocol(root, targets, metrics=TEMPORAL, **keys):
    """`targets` are videos or folders of frames, and each names its clip."""
    rows = [
        {"pair_id": t.stem, "target": t, "source": save(root / f"still{n}.png", frame_of(20 + n))}
        for n, t in enumerate(targets)
    ]
    table = write_csv(root / "clips.csv", rows)
    return {"dataset": {"kind": "pairs", "table": table}, "metrics": metrics, **keys}
