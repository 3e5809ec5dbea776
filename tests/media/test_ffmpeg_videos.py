"""Frame n is the nth picture that the ffmpeg program shows, in files that it made."""

import struct

import numpy as np
import pytest
from support.faces import number_on, video_of, write_video
from support.ffmpeg import ffmpeg, needs_ffmpeg, shown

from hifibench.cache.store import Cache
from hifibench.media.failures import Missing
from hifibench.media.frames import MediaFile
from hifibench.media.videos import decode_frames

pytestmark = needs_ffmpeg

LENGTH = 40
X265 = "libx265 -preset ultrafast -x265-params log-level=0:keyint=12:min-keyint=12"
ENCODERS = {
    "h264": ("libx264 -g 12 -bf 3", "mp4 mov mkv avi ts mpg flv"),
    "h264-open": ("libx264 -g 12 -x264-params open-gop=1:b-adapt=0", "mp4 mkv ts"),
    "h264-interlaced": ("libx264 -g 12 -flags +ildct+ilme", "mp4 ts"),
    "h264-444": ("libx264 -g 12 -pix_fmt yuv444p -qp 0", "mp4"),
    "h264-10-bit": ("libx264 -g 12 -pix_fmt yuv420p10le", "mkv"),
    "h264-709": ("libx264 -vf scale=out_color_matrix=bt709 -colorspace bt709", "mp4"),
    "hevc": (X265, "mp4 mov mkv ts"),
    "hevc-layers": (X265 + ":open-gop=0:temporal-layers=1", "mp4"),
    "av1": ("libaom-av1 -cpu-used 8 -usage realtime -g 12", "mp4 mkv webm"),
    "av1-hidden": ("libsvtav1 -preset 12 -g 16", "mp4"),
    "vp9": ("libvpx-vp9 -cpu-used 8 -g 12", "webm mp4 mkv"),
    "vp9-full-range": ("libvpx-vp9 -cpu-used 8 -vf scale=out_range=pc -color_range pc", "webm"),
    "mpeg1": ("mpeg1video -q:v 3 -bf 2", "mpg avi mkv"),
    "mpeg2": ("mpeg2video -q:v 3 -bf 2", "mpg ts mov mkv m2v"),
    "mpeg4": ("mpeg4 -q:v 3 -bf 2", "avi mp4 mkv ts"),
    "xvid-packed": ("libxvid -q:v 3 -bf 2", "avi"),
    "mjpeg": ("mjpeg -q:v 3 -pix_fmt yuvj420p", "avi mov mkv"),
    "prores": ("prores -pix_fmt yuv422p10le", "mov mkv"),
    "wmv": ("wmv2 -q:v 3", "wmv"),
}
FILES = [(name, suffix) for name, (_, listed) in ENCODERS.items() for suffix in listed.split()]


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("master") / "master.mp4", video_of(0, LENGTH))


def encoded(master, path, encoder="h264"):
    ffmpeg("-i", master, "-c:v", *ENCODERS[encoder][0].split(), path)
    return path


def assert_as_shown(path, *options, error=1.5):
    """Alone, sparsely and all together. Releases of FFmpeg round colours differently."""
    expected, file = shown(path, *options), MediaFile(path)
    assert file.is_video
    assert file.length(Cache()) == (len(expected), True)
    *every, (_, beyond) = decode_frames(file.open, range(len(expected) + 1))
    assert isinstance(beyond, Missing)
    for (number, (pixels, _)), picture in zip(every, expected, strict=True):
        assert pixels.shape == picture.shape
        assert np.abs(pixels.astype(int) - picture).mean() < error, number
        assert number_on(pixels) == number_on(picture)
    for wanted in ([0], [len(expected) - 1], *(range(n, len(expected), 7) for n in range(7))):
        for number, (pixels, _) in decode_frames(file.open, wanted):
            np.testing.assert_array_equal(pixels, every[number][1][0])
    return expected


@pytest.mark.parametrize(("encoder", "suffix"), FILES)
def test_codecs_and_containers(master, tmp_path, encoder, suffix):
    assert len(assert_as_shown(encoded(master, tmp_path / f"a.{suffix}", encoder))) > LENGTH - 3


@pytest.mark.parametrize("encoder", ["h264", "h264-open", "mpeg4"])
def test_packet_times_in_decoding_order(master, tmp_path, encoder):
    ffmpeg("-i", encoded(master, tmp_path / "a.avi", encoder), "-c", "copy", tmp_path / "a.mp4")
    assert_as_shown(tmp_path / "a.mp4")


@pytest.mark.parametrize("name", ["a.mp4", "a.AVI", "a.download", "a"])
def test_the_suffix_does_not_decide(master, tmp_path, name):
    assert_as_shown(encoded(master, tmp_path / "a.ts").rename(tmp_path / name))


@pytest.mark.parametrize("encoder", ["h264", "h264-open", "hevc", "mpeg4"])
@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_trimmed_video_is_whole(master, tmp_path, encoder, suffix):
    long = encoded(master, tmp_path / "long.mp4", encoder)
    ffmpeg("-ss", 0.6, "-i", long, "-t", 0.8, "-c", "copy", path := tmp_path / f"a.{suffix}")
    assert len(assert_as_shown(path)) < LENGTH


@pytest.mark.parametrize("encoder", ["h264", "mpeg2"])
def test_a_recording_that_begins_between_key_frames(master, tmp_path, encoder):
    content = encoded(master, tmp_path / "a.ts", encoder).read_bytes()
    (tmp_path / "a.ts").write_bytes(content[len(content) // 188 // 6 * 188 :])
    assert len(assert_as_shown(tmp_path / "a.ts")) < LENGTH


def test_a_pause_among_the_last_frames(tmp_path):
    times = [40 * n + 900 * (n > LENGTH - 3) for n in range(LENGTH)]
    path = write_video(tmp_path / "a.mkv", video_of(0, LENGTH), times=times)
    assert len(assert_as_shown(path)) == LENGTH


@pytest.mark.parametrize(
    "matrix",
    [(a, 0, 0, d) for a in (1, -1) for d in (1, -1)]
    + [(0, b, c, 0) for b in (1, -1) for c in (1, -1)]
    + [(0.8, 0.6, -0.6, 0.8)],
)
def test_the_display_matrix(master, tmp_path, matrix):
    content = bytearray(master.read_bytes())
    a, b, c, d = (round(value * 65536) for value in matrix)
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    (path := tmp_path / "turned.mp4").write_bytes(content)
    ((_, (pixels, _)),) = decode_frames(MediaFile(path).open, [5])
    assert np.abs(pixels.astype(int) - shown(path)[5]).mean() < (3 if 0 < matrix[0] < 1 else 1.5)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts"])
def test_pixels_that_are_not_square(master, tmp_path, suffix):
    ffmpeg("-i", master, "-vf", "scale=192:192,setsar=4/3", path := tmp_path / f"a.{suffix}")
    assert assert_as_shown(path, "-vf", "scale=iw*sar:ih").shape[1:3] == (192, 256)


def test_nearly_square_pixels_are_not_resampled(master, tmp_path):
    ffmpeg("-i", master, "-vf", "setsar=r=255/256:max=256", tmp_path / "a.mp4")
    assert assert_as_shown(tmp_path / "a.mp4").shape[1:3] == (192, 256)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_video_that_was_trimmed_where_intra_refresh_begins(master, tmp_path, suffix):
    refresh = "keyint=10:intra-refresh=1:bframes=0:scenecut=0"
    ffmpeg("-i", master, "-x264-params", refresh, long := tmp_path / "long.mp4")
    ffmpeg("-ss", 0.5, "-i", long, "-c", "copy", path := tmp_path / f"a.{suffix}")
    assert len(assert_as_shown(path)) < 28
