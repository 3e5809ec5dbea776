"""Images of every common kind read as the picture that they show."""

import io
import struct
from contextlib import suppress

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage.data import astronaut

from hifibench import InputError
from hifibench.media.degradations import LEVELS, Degradation
from hifibench.media.failures import Unreadable
from hifibench.media.images import decode_image, read_image, write_image

PICTURE = astronaut()[40:200, 160:288]
GREY = cv2.cvtColor(PICTURE, cv2.COLOR_RGB2GRAY)
ANIMATED = {"save_all": True, "append_images": [Image.fromarray(255 - PICTURE)]}


@pytest.mark.parametrize(
    "name", ["a.png", "a.PNG", "a.bmp", "a.tiff", "a.webp", "a.ppm", "a.tga", "a.jp2"]
)
def test_lossless_formats(tmp_path, name):
    Image.fromarray(PICTURE).save(tmp_path / name, lossless=True)
    np.testing.assert_array_equal(read_image(tmp_path / name), PICTURE)


@pytest.mark.parametrize(
    ("name", "options", "codec"),
    [
        ("a.webp", {"lossless": True}, "webp-lossless"),
        ("a.webp", {"lossless": True, "icc_profile": b"VP8 odd"}, "webp-lossless"),
        ("a.webp", {"lossless": True, **ANIMATED}, "webp-lossless"),
        ("a.webp", {}, "webp"),
        ("a.webp", {"icc_profile": b"VP8L"}, "webp"),
        ("a.webp", ANIMATED, "webp"),
        ("a.jp2", {}, "jp2-lossless"),
        ("a.j2k", {}, "jp2-lossless"),
        ("a.jp2", {"irreversible": True}, "jpeg2000"),
    ],
)
def test_the_codec_tells_lossless_from_lossy(tmp_path, name, options, codec):
    Image.fromarray(PICTURE).save(tmp_path / name, **options)
    pixels, found = decode_image(io.BytesIO((tmp_path / name).read_bytes()))
    assert found == codec
    assert np.array_equal(pixels, PICTURE) == codec.endswith("lossless")


@pytest.mark.parametrize(
    ("name", "mode", "error"),
    [
        ("a.png", "RGBA", 0),
        ("a.tif", "CMYK", 0),
        ("a.png", "P", 15),
        ("a.gif", "P", 15),
        ("a.jpg", "CMYK", 2),
        ("a.jpg", "RGB", 3),
        ("a.avif", "RGB", 4),
    ],
)
def test_colour_modes(tmp_path, name, mode, error):
    Image.fromarray(PICTURE).convert(mode).save(
        tmp_path / name, quality=98
    ) if "jpg" in name else Image.fromarray(PICTURE).convert(mode).save(tmp_path / name)
    assert np.abs(read_image(tmp_path / name).astype(int) - PICTURE).mean() <= error


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_grey_at_any_depth(tmp_path, name, depth):
    cv2.imwrite(str(tmp_path / name), GREY.astype(depth) * (np.iinfo(depth).max // 255))
    np.testing.assert_array_equal(read_image(tmp_path / name), np.dstack([GREY] * 3))


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_sixteen_bit_colour(tmp_path, name):
    cv2.imwrite(str(tmp_path / name), PICTURE[..., ::-1].astype(np.uint16) * 257)
    np.testing.assert_array_equal(read_image(tmp_path / name), PICTURE)


def test_colour_hidden_under_transparency_is_black(tmp_path):
    alpha = np.full(GREY.shape, 255, np.uint8)
    alpha[:20] = 0
    Image.fromarray(np.dstack([PICTURE, alpha])).save(tmp_path / "a.png")
    np.testing.assert_array_equal(
        read_image(tmp_path / "a.png"), PICTURE * (alpha[..., None] // 255)
    )


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
@pytest.mark.parametrize(("tag", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_orientation(tmp_path, suffix, tag, turns):
    exif = Image.Exif()
    exif[0x0112] = tag
    Image.fromarray(np.rot90(PICTURE, turns)).save(
        tmp_path / f"a{suffix}", exif=exif, lossless=True
    )
    np.testing.assert_array_equal(read_image(tmp_path / f"a{suffix}"), PICTURE)


def test_a_cut_off_image_is_refused_rather_than_filled_with_grey(tmp_path):
    stream = io.BytesIO()
    Image.fromarray(PICTURE).save(stream, "JPEG")
    (tmp_path / "a.jpg").write_bytes(stream.getvalue()[:2000])
    with pytest.raises(InputError, match=r"a\.jpg.*truncated"):
        read_image(tmp_path / "a.jpg")


def test_floats_are_ambiguous(tmp_path):
    Image.fromarray(GREY.astype(np.float32) / 255).save(tmp_path / "a.tif")
    with pytest.raises(InputError, match="floating-point"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.jpg"])
def test_the_synthetic_mark_leaves_pixels_untouched(tmp_path, name):
    write_image(tmp_path / name, PICTURE, synthetic=True)
    write_image(tmp_path / "real" / name, PICTURE, synthetic=False)
    with Image.open(tmp_path / name) as marked, Image.open(tmp_path / "real" / name) as plain:
        assert b"DigitalSourceType" in marked.info["xmp"]
        assert "xmp" not in plain.info
        np.testing.assert_array_equal(np.asarray(marked), np.asarray(plain))


@pytest.mark.parametrize("kind", LEVELS)
def test_degradations_are_repeatable_and_grow_with_strength(kind):
    odd = PICTURE[:159, :127]
    errors = []
    for strength in range(1, 6):
        degrade = Degradation(kind=kind, strength=strength)
        np.testing.assert_array_equal(degrade(odd), degrade(odd.copy()))
        errors.append(np.abs(degrade(odd).astype(int) - odd).mean())
    assert 0 < errors[0] < 6
    assert np.all(np.diff(errors) > 0)


@given(
    st.sampled_from(["PNG", "JPEG", "WEBP", "TIFF", "AVIF"]),
    st.integers(0, 400),
    st.binary(min_size=1, max_size=4),
)
@pytest.mark.filterwarnings("ignore")
def test_any_damage_gives_pixels_or_unreadable(kind, at, noise):
    exif, stream = Image.Exif(), io.BytesIO()
    exif[0x0112], exif[0x011A] = 6, 72.0
    Image.fromarray(PICTURE[:32, :32]).save(stream, kind, exif=exif)
    stream.seek(at)
    stream.write(noise)
    stream.seek(0)
    with suppress(Unreadable):
        assert decode_image(stream)[0].shape[2] == 3


@pytest.mark.parametrize("name", ["a.heic", "a.HEIF"])
@pytest.mark.parametrize(("tag", "turns"), [(1, 0), (6, 1)])
def test_a_phones_heic(tmp_path, name, tag, turns):
    exif = Image.Exif()
    exif[0x0112] = tag
    Image.fromarray(np.rot90(PICTURE, turns)).save(tmp_path / name, quality=95, exif=exif.tobytes())
    assert np.abs(read_image(tmp_path / name).astype(int) - PICTURE).mean() < 3


@pytest.mark.parametrize("pixels", [GREY, PICTURE])
@pytest.mark.parametrize("depth", [np.uint32, np.int32, np.float32])
def test_a_32_bit_tiff_is_refused_by_name(tmp_path, pixels, depth):
    tifffile.imwrite(
        tmp_path / "a.tif", pixels.astype(depth), photometric="rgb" if pixels.ndim == 3 else None
    )
    with pytest.raises(InputError, match=r"32-bit|floating-point"):
        read_image(tmp_path / "a.tif")


def inks_profile():
    """A CMYK profile whose paper is white, and whose inks all print as mid grey."""

    def fixed(*values):
        return b"".join(struct.pack(">i", round(value * 65536)) for value in values)

    ramp, white = bytes(range(256)), fixed(0.9642, 1, 0.8249)
    corners = bytes([255, 128, 128]) + bytes([128, 128, 128]) * 15  # L, a and b
    table = b"mft1" + bytes([0] * 4 + [4, 3, 2, 0]) + fixed(*np.eye(3).ravel())
    table += ramp * 4 + corners + ramp * 3
    header = struct.pack(">I4xI12s12x4s28x", 144 + len(table), 2 << 24, b"prtrCMYKLab ", b"acsp")
    index = struct.pack(">I4sII", 1, b"A2B0", 144, len(table))
    return (header + white).ljust(128, b"\0") + index + table


@pytest.mark.parametrize("name", ["a.tif", "a.jpg"])
def test_cmyk_goes_through_its_profile(tmp_path, name):
    Image.new("CMYK", (16, 16), (255, 0, 0, 0)).save(tmp_path / name, icc_profile=inks_profile())
    assert np.ptp(read_image(tmp_path / name)) < 4  # without it, cyan


def test_unusual_grey_tiffs(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", ~(GREY.astype(np.uint16) * 257), photometric="miniswhite")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), np.dstack([GREY] * 3))
    tifffile.imwrite(tmp_path / "a.tif", GREY.astype(np.int8))
    with pytest.raises(InputError, match="signed"):
        read_image(tmp_path / "a.tif")
