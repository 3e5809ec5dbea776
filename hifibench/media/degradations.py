"""What happens to pictures on their way round the internet, each at five strengths."""

import io
import zlib
from collections.abc import Callable
from typing import Literal

import av
import cv2
import numpy as np
from pydantic import Field

from ..core.arrays import Pixels
from ..core.settings import Settings
from .images import decode_image, encode_image

DEGRADATION_VERSION = 1
type DegradationKind = Literal["jpeg", "h264", "blur", "downscale", "noise"]


def jpeg(pixels: Pixels, quality: float) -> Pixels:
    content = encode_image(pixels, ".jpg", synthetic=False, quality=int(quality))
    return decode_image(io.BytesIO(content))[0]


def h264(pixels: Pixels, quantiser: float) -> Pixels:
    """One intra-coded 4:2:0 frame at a constant quantiser."""
    height, width = pixels.shape[:2]
    even = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.height, encoder.width = even.shape[:2]
    encoder.pix_fmt, encoder.thread_count, decoder.thread_count = "yuv420p", 1, 1
    # x264 would otherwise code a key frame more finely than it is told to.
    encoder.options = {"qp": str(int(quantiser)), "x264-params": "ipratio=1"}
    packets = [*encoder.encode(av.VideoFrame.from_ndarray(even, "rgb24")), *encoder.encode(None)]
    (frame,) = (frame for packet in (*packets, None) for frame in decoder.decode(packet))
    return np.ascontiguousarray(frame.to_ndarray(format="rgb24")[:height, :width])


def blur(pixels: Pixels, sigma: float) -> Pixels:
    return cv2.GaussianBlur(pixels, (0, 0), sigma)


def downscale(pixels: Pixels, factor: float) -> Pixels:
    height, width = pixels.shape[:2]
    size = max(1, round(width / factor)), max(1, round(height / factor))
    return cv2.resize(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), (width, height))


def noise(pixels: Pixels, sigma: float) -> Pixels:
    """Seeded by the pixels, so that equal frames stay equal."""
    random = np.random.default_rng(zlib.crc32(pixels.tobytes()))
    noisy = pixels + np.float32(sigma) * random.standard_normal(pixels.shape, np.float32)
    return np.asarray(noisy.round().clip(0, 255), np.uint8)


LEVELS: dict[str, tuple[Callable[[Pixels, float], Pixels], tuple[float, ...]]] = {
    "jpeg": (jpeg, (90, 70, 50, 30, 10)),
    "h264": (h264, (23, 29, 35, 40, 46)),
    "blur": (blur, (0.5, 1, 2, 3, 5)),
    "downscale": (downscale, (1.5, 2, 3, 4, 8)),
    "noise": (noise, (2, 5, 10, 20, 40)),
}


class Degradation(Settings):
    kind: DegradationKind
    strength: int = Field(ge=1, le=5)

    def __call__(self, pixels: Pixels) -> Pixels:
        degrade, levels = LEVELS[self.kind]
        return degrade(pixels, levels[self.strength - 1])

    def __str__(self) -> str:
        return f"{self.kind}-{self.strength}"
