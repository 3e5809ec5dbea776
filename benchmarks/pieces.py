"""Fréchet arithmetic, frame sampling and start-up: python benchmarks/pieces.py SCRATCH

pytorch-fid needs a SciPy older than 1.18.
"""

import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import av
import cv2
import numpy as np
import workload
from pytorch_fid.fid_score import calculate_frechet_distance
from timing import command

import hifibench
from hifibench.datasets.ffpp import sample_frames
from hifibench.faces.face import Size
from hifibench.media.frames import MediaFile
from hifibench.media.videos import decode_frames
from hifibench.metrics.frechet import frechet_distance
from hifibench.metrics.metric import Features, Metric


def best(function: Callable[[], object], repeat: int = 3) -> float:
    return min(timeit.repeat(function, number=1, repeat=repeat))


def frechet() -> None:
    random = np.random.default_rng(0)
    mixing = (
        random.standard_normal((2048, 2048), np.float32)
        / np.arange(1, 2049, dtype=np.float32)[:, None] ** 0.7
    )
    sets, values = np.abs(random.standard_normal((2, 10_000, 2048), np.float32) @ mixing), []

    def theirs() -> None:
        moments = [m for rows in sets for m in (rows.mean(0, float), np.cov(rows, rowvar=False))]
        values.append(calculate_frechet_distance(*moments))

    slow, quick = best(theirs, 1), best(lambda: values.append(frechet_distance(*sets)))
    print(
        f"Fréchet of 10,000 × 2,048: {quick:.2f} s, pytorch-fid {slow:.2f} s: {slow / quick:.1f}×"
    )
    print(f"  relative difference {abs(values[1] / values[0] - 1):.1e}")


def kid() -> None:
    swap, real = np.random.default_rng(0).random((2, 10_000, 2048), np.float32)
    rows = np.arange(10_000)
    features = Features(swap, rows >= 0, rows // 20, rows, real, rows, rows >= 0, rows, rows)
    seconds = best(lambda: Metric.named("kid", network="any").score(features), 1)
    print(f"KID of 10,000 × 2,048, with its interval: {seconds:.1f} s")


def sampling(scratch: Path, length: int, size: Size) -> None:
    path = scratch / f"sampling-{length}-{size[1]}.mp4"
    workload.write_video(path, workload.FACES[0][0], length, size)
    wanted = set(sample_frames(length, 10))

    def read_loop() -> list[np.ndarray]:
        capture = cv2.VideoCapture(str(path))
        frames = ((n, capture.read()[1]) for n in range(max(wanted) + 1))
        return [frame[..., ::-1] for n, frame in frames if n in wanted]

    def references() -> int:
        with av.open(str(path)) as container:
            decoder = container.streams.video[0].codec_context
            decoder.skip_frame, decoder.thread_count = "NONREF", 1
            return sum(1 for _ in container.decode(video=0))

    def ours() -> list[np.ndarray]:
        return [decoded[0] for _, decoded in decode_frames(MediaFile(path).open, wanted)]

    slow, quick = best(read_loop), best(ours)
    print(
        f"10 of {length:,} frames at {size[1]}p: {quick:.3f} s, "
        f"OpenCV {slow:.3f} s: {slow / quick:.1f}×"
    )
    slow, quick = (
        min(timeit.repeat(f, timer=time.process_time, number=1, repeat=3))
        for f in (read_loop, ours)
    )
    print(f"  by CPU time: {quick:.3f} s, OpenCV {slow:.3f} s: {slow / quick:.1f}×")
    print(f"  decoding the reference frames alone: {best(references):.3f} s")
    print(f"  same pixels: {np.array_equal(read_loop(), ours())}")


def start_up(scratch: Path) -> None:
    demo = scratch / "demo"
    command("run", "demo", "--out", demo)
    for arguments in (
        ["--help"],
        ["gate", demo, "--baseline", demo],
        ["run", "demo", "--out", demo],
    ):
        print(f"{arguments[0]}: {min(command(*arguments).seconds for _ in range(3)):.2f} s")
    print(f"hifibench.run: {best(lambda: hifibench.run('demo')):.2f} s")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    frechet()
    kid()
    sampling(folder, 500, (1280, 720))
    sampling(folder, 4000, (1920, 1080))
    start_up(folder)
