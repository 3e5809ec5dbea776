"""Real faces for tests: ORL's, which pip installs, placed in frames and videos."""

import csv
import json
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from PIL import Image

from hifibench.datasets.dataset import Dataset

BITS = 10
LIGHT_METRICS = {
    "id": {"kind": "id_retrieval", "network": "dlib"},
    "similarity": {"kind": "id_similarity", "network": "dlib"},
    "pose": {"kind": "pose_error", "network": "landmarks"},
    "smd2": {"kind": "smd2"},
}


@cache
def orl(person, shot=0):
    """One of a person's photographs, 92×112, tinted so that the channels differ."""
    people = Dataset.named("orl").everyone()
    grey = np.asarray(Image.open(people[sorted(people)[person]].targets[shot]))
    return (grey[..., None] * (1.0, 0.85, 0.7)).astype(np.uint8)


def frame_of(person, shot=0, *, number=0, size=(256, 192), left=80, zoom=1.25):
    """A face on a plain background, under a bar code of the frame's number."""
    frame = np.full((size[1], size[0], 3), (50, 70, 90), np.uint8)
    face = cv2.resize(orl(person, shot), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    frame[32 : 32 + face.shape[0], left : left + face.shape[1]] = face
    for bit in range(BITS):
        frame[:16, 16 * bit : 16 * bit + 16] = 255 * (number >> bit & 1)
    return frame


def number_on(frame):
    return sum(
        int(frame[4:12, 16 * bit + 4 : 16 * bit + 12].mean() > 128) << bit for bit in range(BITS)
    )


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def pixels_of(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))


def write_video(
    path,
    frames,
    rate=25,
    times=None,
    x264="bframes=3:b-adapt=0:keyint=12",
    codec="libx264",
    **options,
):
    """H.264 with B-frames and several key frames. `times` are in milliseconds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=rate)
        encoder = stream.codec_context
        encoder.height, encoder.width = frames[0].shape[:2]
        encoder.pix_fmt = "yuv420p"
        if codec == "libx264":
            encoder.options = {
                "crf": "18",
                "preset": "veryfast",
                "x264-params": x264 + ":scenecut=0",
            }
        if times:
            encoder.time_base = Fraction(1, 1000)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = times[index] if times else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def video_of(person, length):
    """The person drifts across the frame and changes pose."""
    return [frame_of(person, n * 3 // length, number=n, left=60 + n % 40) for n in range(length)]


def write_splits(folder, **couples):
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("train", "val", "test"):
        (folder / f"{name}.json").write_text(json.dumps(couples.get(name, [])))


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def people_folder(root, people):
    """One frame each of p00, p01 … Their pairs are p00_p01, p01_p02 …"""
    for person in range(people):
        save(root / f"p{person:02d}.png", frame_of(person))
    return root


def folder_protocol(root, **keys):
    return {"dataset": {"kind": "folder", "root": root}, "metrics": LIGHT_METRICS, **keys}
