"""The ffmpeg program, which makes files that hifibench did not and says what they show."""

import io
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program")


def ffmpeg(*arguments, **options):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


def shown(path, *options):
    """Every picture, in order."""
    output = "-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe", "-"
    content = ffmpeg("-i", path, "-vsync", 0, *options, *output)
    width, height = Image.open(io.BytesIO(content)).size
    size = height * width * 3
    pictures = np.frombuffer(content, np.uint8).reshape(-1, size + len(f"P6 {width} {height} 255 "))
    return pictures[:, -size:].reshape(-1, height, width, 3)
