"""Still images."""

import io
import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError
from pillow_heif import register_heif_opener

from ..core.arrays import Pixels
from ..core.errors import InputError
from ..core.files import write_whole
from .failures import MAX_PIXELS, Unreadable, check_size, is_passing

_FORMATS = {
    "PNG": ".png",
    "JPEG": ".jpg .jpeg .jpe .jfif",
    "WEBP": ".webp",
    "BMP": ".bmp",
    "TIFF": ".tif .tiff",
    "PPM": ".ppm .pgm .pnm",
    "GIF": ".gif",
    "AVIF": ".avif",
    "HEIF": ".heic .heif .hif",
    "JPEG2000": ".jp2",
    "TGA": ".tga",
}
IMAGE_SUFFIXES = {suffix: name for name, listed in _FORMATS.items() for suffix in listed.split()}
# Pictures that cannot be read. They are listed all the same, so that each gets a status.
_UNREAD = ".jxl .jxr .exr .hdr .psd .pcx .dds .qoi .dng .cr2 .cr3 .nef .arw .orf .raf .rw2"
PICTURE_SUFFIXES = frozenset([*IMAGE_SUFFIXES, *_UNREAD.split()])
_SIGNED = 2
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

register_heif_opener(decode_threads=1)

# By EXIF orientation. Pillow's own function also rewrites the metadata, which can fail.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

_SYNTHETIC_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" '
    'Iptc4xmpExt:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/'
    'compositeWithTrainedAlgorithmicMedia"/></rdf:RDF></x:xmpmeta>'
)


def decode_image(stream: BinaryIO) -> tuple[Pixels, str]:
    """Upright 8-bit RGB pixels, transparent parts black, and the name of the codec."""
    try:
        with _open(stream) as image:
            check_size(*image.size)
            image.load()  # which turns a TIFF upright, and drops its tag
            turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
            rgb, codec = _to_rgb(image), _codec(image, stream)
            return np.asarray(rgb if turn is None else rgb.transpose(turn)), codec
    except UnidentifiedImageError:
        stream.seek(0)
        if stream.read(4) in _TIFF_MARKS:
            raise Unreadable(
                "a TIFF with 32-bit or floating-point colour, a camera's raw file, or a damaged "
                "one; save 8 or 16 bits"
            ) from None
        raise Unreadable(f"not an image in any of the formats {', '.join(_FORMATS)}") from None
    except Image.DecompressionBombError:
        raise Unreadable(f"past the limit of {MAX_PIXELS:,} pixels") from None
    except Exception as error:  # Pillow's decoders raise all kinds on damaged files
        if is_passing(error):
            raise
        raise Unreadable(str(error)) from None


def looks_like_picture(path: Path) -> bool:
    """By its suffix or, under any other, by its content."""
    if path.suffix.lower() in PICTURE_SUFFIXES:
        return True
    try:
        with path.open("rb") as stream, _open(stream):
            return True
    except Exception:
        return False


def _open(stream: BinaryIO) -> Image.Image:
    Image.init()
    return Image.open(stream, formats=[name for name in _FORMATS if name in Image.OPEN])


def _codec(image: Image.Image, stream: BinaryIO) -> str:
    name = str(image.format).lower().replace("mpo", "jpeg")
    if name == "webp" and _is_lossless_webp(stream):
        return "webp-lossless"
    if name == "jpeg2000" and _is_reversible(stream):
        return "jp2-lossless"
    return name


def _is_lossless_webp(stream: BinaryIO) -> bool:
    """By the chunk that holds the picture, which may follow a profile or lie in a frame."""
    stream.seek(12)
    while len(head := stream.read(8)) == 8:
        name, size = struct.unpack("<4sI", head)
        if name.startswith(b"VP8") and name != b"VP8X":
            return bool(name == b"VP8L")
        stream.seek(16 if name == b"ANMF" else size + size % 2, io.SEEK_CUR)
    return False


def _is_reversible(stream: BinaryIO) -> bool:
    """Whether a JPEG 2000 file uses the 5/3 wavelet. No header tells of a later cut in rate."""
    stream.seek(0)
    content = stream.read()
    at = content.find(b"\xff\x4f\xff\x51") + 2  # the codestream's first segment
    while content[at : at + 1] == b"\xff":
        if content[at : at + 2] == b"\xff\x52":  # the coding style
            return content[at + 13 : at + 14] == b"\1"
        at += 2 + int.from_bytes(content[at + 2 : at + 4])
    return False


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode == "F":
        raise Unreadable("floating-point pixels have no defined range; save 8 or 16 bits")
    tags = getattr(image, "tag_v2", {})  # a TIFF's
    if tags and (image.mode == "I" or _SIGNED in tags.get(ExifTags.Base.SampleFormat, ())):
        raise Unreadable("a 32-bit or signed TIFF has no defined range; save 8 or 16 bits")
    if image.mode.startswith("I"):  # Pillow would clip deep grey instead of scaling it
        bits = tags.get(ExifTags.Base.BitsPerSample, (16,))[0]
        grey = (np.asarray(image) >> (bits - 8)).clip(0, 255).astype(np.uint8)
        white_is_zero = tags.get(ExifTags.Base.PhotometricInterpretation) == 0
        image = Image.fromarray(255 - grey if white_is_zero else grey)
    profile = image.info.get("icc_profile") or b""
    if image.mode == "CMYK" and profile[16:20] == b"CMYK":  # else it is left over from RGB
        from PIL import ImageCms

        inks, screen = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
        image = ImageCms.buildTransform(inks, screen, "CMYK", "RGB").apply(image)
    if image.has_transparency_data:
        black = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(black, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def read_image(path: Path) -> Pixels:
    try:
        with path.open("rb") as stream:
            return decode_image(stream)[0]
    except (Unreadable, OSError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None


def encode_image(pixels: Pixels, suffix: str, *, synthetic: bool, quality: int = 95) -> bytes:
    """PNG, JPEG or lossless WebP. A synthetic image says so in its XMP metadata."""
    name = IMAGE_SUFFIXES.get(suffix.lower())
    xmp = _SYNTHETIC_XMP.encode() if synthetic else b""
    image, stream = Image.fromarray(pixels), io.BytesIO()
    if name == "PNG":
        text = PngImagePlugin.PngInfo()
        if synthetic:
            text.add_itxt("XML:com.adobe.xmp", _SYNTHETIC_XMP)
        image.save(stream, name, pnginfo=text, compress_level=1)
    elif name in ("JPEG", "WEBP"):
        image.save(stream, name, xmp=xmp, quality=quality, lossless=True)
    else:
        raise InputError(f"cannot write '{suffix}' images; use .png, .jpg or .webp")
    return stream.getvalue()


def write_image(path: Path, pixels: Pixels, *, synthetic: bool) -> None:
    write_whole(path, encode_image(pixels, path.suffix, synthetic=synthetic))
