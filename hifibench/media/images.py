"""Still images."""

import io
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError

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
    "JPEG2000": ".jp2",
    "TGA": ".tga",
}
IMAGE_SUFFIXES = {suffix: name for name, listed in _FORMATS.items() for suffix in listed.split()}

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
    Image.init()
    try:
        with Image.open(stream, formats=[name for name in _FORMATS if name in Image.OPEN]) as image:
            check_size(*image.size)
            codec = str(image.format).lower().replace("mpo", "jpeg")
            image.load()  # which turns a TIFF upright, and drops its tag
            turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
            return _to_rgb(image if turn is None else image.transpose(turn)), codec
    except UnidentifiedImageError:
        raise Unreadable("not an image") from None
    except Image.DecompressionBombError:
        raise Unreadable(f"past the limit of {MAX_PIXELS:,} pixels") from None
    except Exception as error:  # Pillow's decoders raise all kinds on damaged files
        if is_passing(error):
            raise
        raise Unreadable(str(error)) from None


def _to_rgb(image: Image.Image) -> Pixels:
    if image.mode == "F":
        raise Unreadable("floating-point pixels have no defined range; save 8 or 16 bits")
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        black = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(black, image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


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
