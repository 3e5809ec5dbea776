"""Input past a limit is refused, under a cap on memory and processor time."""

import resource
import struct
import subprocess
import sys
import zipfile
import zlib

import pytest
from support.faces import video_of, write_video

from hifibench.cache.store import Cache
from hifibench.media import containers
from hifibench.media.failures import Unreadable
from hifibench.media.frames import MediaFile

ALIASES = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


def capped(*arguments, status=2):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    done = subprocess.run(
        [sys.executable, *arguments], preexec_fn=cap, capture_output=True, text=True
    )
    assert done.returncode == status, done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("# " + "x" * 2_000_000, "1,000,000 bytes"),
        ("a: " + "[" * 100_000, "20 levels"),
        ("a: &a [*a]", "20 levels"),
        (ALIASES, "100,000 values"),
    ],
    ids=["size", "nesting", "loop", "aliases"],
)
def test_yaml(tmp_path, text, limit):
    (tmp_path / "p.yaml").write_text(text)
    assert limit in capped("-m", "hifibench", "run", tmp_path / "p.yaml")


def test_table_rows(tmp_path):
    (tmp_path / "pairs.csv").write_text("pair_id,target\n" + "a,b.png\n" * 2_000_001)
    assert "2,000,000 rows" in capped(
        "-m", "hifibench", "run", "demo", "--set", "dataset.kind=pairs", "--data", tmp_path
    )


def test_table_bytes(tmp_path):
    with (tmp_path / "pairs.csv").open("wb") as file:
        file.truncate(500_000_001)
    assert "500,000,000 bytes" in capped(
        "-m", "hifibench", "run", "demo", "--set", "dataset.kind=pairs", "--data", tmp_path
    )


def test_a_zip_member_that_claims_to_be_huge(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.png", b"x")
        archive.filelist[0].file_size = 3 << 30
    with pytest.raises(Unreadable, match="past the limit"):
        MediaFile(tmp_path / "a.zip", "a.png").open()


@pytest.mark.parametrize("side", [9_000, 12_000, 60_000])
def test_pixels(tmp_path, side):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT"))
    script = "import sys, hifibench.media.images as i; i.read_image(i.Path(sys.argv[1]))"
    assert "64,000,000 pixels" in capped("-c", script, tmp_path / "a.png", status=1)


@pytest.mark.parametrize("name", ["a.mp4", "a.avi"])
def test_frames(tmp_path, monkeypatch, empty_cache, name):
    monkeypatch.setattr(containers, "MAX_FRAMES", 10)
    assert MediaFile(write_video(tmp_path / name, video_of(0, 10))).length(Cache()).frames == 10
    with pytest.raises(Unreadable, match="limit of 10 frames"):
        MediaFile(write_video(tmp_path / name, video_of(0, 11))).length(Cache())
