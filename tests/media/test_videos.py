"""A frame's number is its place in display order, whatever the file is like."""

import struct

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.faces import number_on, video_of, write_video

from hifibench.cache.store import Cache
from hifibench.media.failures import FrameError, Missing, Unreadable
from hifibench.media.frames import MediaFile
from hifibench.media.videos import decode_frames

LENGTH = 50
KINDS = {
    "b-frames.mp4": {},
    "open-gop.mp4": {"x264": "bframes=3:b-adapt=0:keyint=12:open-gop=1"},
    "intra-refresh.mp4": {"x264": "bframes=0:keyint=12:intra-refresh=1"},
    "variable-rate.mp4": {"times": [n * 20 + (n // 7) * 300 for n in range(LENGTH)]},
    "variable-rate.mkv": {"times": [n * 20 + (n // 9) * 300 for n in range(LENGTH)]},
    "one-short-step.mkv": {"times": [n * 40 - 30 * (n > 2) for n in range(LENGTH)]},
    "index-first.mp4": {"movflags": "faststart"},
    "fragmented.mp4": {"movflags": "frag_keyframe+empty_moov"},
    "matroska.mkv": {},
    "h264.avi": {},
    "mpeg4.avi": {"codec": "mpeg4"},
    "vp8.webm": {"codec": "libvpx"},
    "UPPER.MOV": {},
}


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder, frames = tmp_path_factory.mktemp("videos"), video_of(0, LENGTH)
    return {name: write_video(folder / name, frames, **options) for name, options in KINDS.items()}


def read(path, indices):
    """Each frame's pixels, or the error."""
    found = dict(decode_frames(MediaFile(path).open, set(indices)))
    return [found[n] if isinstance(found[n], FrameError) else found[n][0] for n in indices]


def decoded_plainly(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


@given(st.sampled_from(list(KINDS)), st.lists(st.integers(0, LENGTH - 1), min_size=1, max_size=12))
def test_any_frames_in_any_order_are_those_of_a_plain_decode(videos, name, indices):
    everything = decoded_plainly(videos[name])
    for index, pixels in zip(indices, read(videos[name], indices), strict=True):
        assert number_on(pixels) == index
        np.testing.assert_array_equal(pixels, everything[index])


@pytest.mark.parametrize("name", KINDS)
def test_length_and_last_frames(videos, name):
    assert MediaFile(videos[name]).length(Cache()).frames == LENGTH
    *present, beyond = read(videos[name], [13, 25, 35, LENGTH - 1, LENGTH])
    assert [number_on(pixels) for pixels in present] == [13, 25, 35, LENGTH - 1]
    assert isinstance(beyond, Missing)


def test_pixels_are_opencvs_in_rgb_order(videos):
    capture = cv2.VideoCapture(str(videos["b-frames.mp4"]))
    reference = [capture.read()[1] for _ in range(8)][7]
    np.testing.assert_array_equal(read(videos["b-frames.mp4"], [7])[0], reference[..., ::-1])


def test_a_wrong_count_in_the_header_is_ignored(videos, tmp_path):
    content = bytearray(videos["mpeg4.avi"].read_bytes())
    struct.pack_into("<I", content, content.index(b"avih") + 24, 20)
    struct.pack_into("<I", content, content.index(b"strh") + 40, 20)
    (path := tmp_path / "wrong.avi").write_bytes(content)
    with av.open(str(path)) as container:
        assert container.streams.video[0].frames == 20
    assert MediaFile(path).length(Cache()).frames == LENGTH


@pytest.mark.parametrize("name", ["index-first.mp4", "fragmented.mp4", "matroska.mkv", "h264.avi"])
def test_a_cut_off_video_never_gives_a_neighbour(videos, tmp_path, name):
    content = videos[name].read_bytes()
    with av.open(str(videos[name])) as container:
        starts = [packet.pos for packet in container.demux(video=0) if packet.size]
    for packets in range(13, 24):
        for extra in (0, 9):
            (path := tmp_path / f"{packets}-{extra}-{name}").write_bytes(
                content[: starts[packets] + extra]
            )
            found = read(path, range(LENGTH))
            numbers = [number_on(f) for f in found if not isinstance(f, FrameError)]
            assert numbers == list(range(len(numbers))), (packets, extra)
            assert packets - 5 <= len(numbers) <= packets
            assert isinstance(found[-1], Missing)


def test_damage_spoils_only_the_frames_that_depend_on_it(videos, tmp_path):
    content = bytearray(videos["b-frames.mp4"].read_bytes())
    with av.open(str(videos["b-frames.mp4"])) as container:
        key = [packet for packet in container.demux(video=0) if packet.is_keyframe][1]
    content[key.pos + key.size // 2 : key.pos + key.size] = bytes(key.size - key.size // 2)
    (path := tmp_path / "damaged.mp4").write_bytes(content)
    before, during, after = read(path, [5, 15, 30])
    assert (number_on(before), number_on(after)) == (5, 30)
    assert isinstance(during, Unreadable)


@pytest.mark.parametrize("matrix", [(0, 1, -1, 0), (-1, 0, 0, -1), (0, -1, 1, 0)])
def test_rotation_metadata_is_applied_as_opencv_does(videos, tmp_path, matrix):
    content = bytearray(videos["b-frames.mp4"].read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    (path := tmp_path / "turned.mp4").write_bytes(content)
    reference = cv2.VideoCapture(str(path)).read()[1][..., ::-1]
    assert not np.array_equal(reference, read(videos["b-frames.mp4"], [0])[0])
    np.testing.assert_array_equal(read(path, [0])[0], reference)


@pytest.mark.parametrize("content", [b"", b"not a video", b"ffconcat version 1.0\nfile real.mp4\n"])
def test_what_is_not_a_video_is_unreadable(videos, tmp_path, monkeypatch, content):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real.mp4").write_bytes(videos["b-frames.mp4"].read_bytes())
    (path := tmp_path / "fake.mp4").write_bytes(content)
    assert isinstance(read(path, [0])[0], Unreadable)


@given(st.sampled_from(list(KINDS)), st.floats(0, 1), st.binary(min_size=1, max_size=8))
def test_any_damage_gives_pixels_or_a_status(videos, name, place, noise):
    content = bytearray(videos[name].read_bytes())
    at = int(place * len(content))
    content[at : at + len(noise)] = noise
    (path := videos[name].with_name(f"fuzzed-{name}")).write_bytes(content)
    assert all(isinstance(f, FrameError) or f.shape[2] == 3 for f in read(path, [3, 20, 44]))
