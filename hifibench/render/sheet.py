"""The figure that every swap paper has: source, target, and a column for each method."""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, PngImagePlugin

from ..core.arrays import Pixels
from ..core.text import printable
from ..media.images import encode_image
from .canvas import styled

SIDE = 384  # pixels of a face
_GAP = 8
_PAGE, _LARGEST = 6.875, 1.1  # inches: a conference's text width, and a face at 350 dpi
_HEADING, _CAPTION = 8, 6.5  # points
_SYNTHETIC = "synthetic: swapped faces (IPTC compositeWithTrainedAlgorithmicMedia)"


@dataclass(frozen=True)
class Sheet:
    headings: list[str]
    rows: list[Sequence[Pixels | str]]  # a face of `SIDE` pixels, or why there is none
    caption: str
    shows_caption: bool


def encode(sheet: Sheet, suffix: str) -> bytes:
    """PDF or PNG, marked as synthetic and with the caption in its metadata."""
    content, caption = io.BytesIO(), printable(sheet.caption)
    with styled():
        figure = _draw(sheet)
        if suffix == ".pdf":
            facts = {"Subject": caption, "Keywords": _SYNTHETIC, "CreationDate": None}
            figure.savefig(content, format="pdf", metadata=facts)
            return content.getvalue()
        figure.savefig(content, format="rgba", dpi=figure.dpi)
    pixels = np.frombuffer(content.getvalue(), np.uint8).reshape(-1, int(figure.bbox.width), 4)
    marked = Image.open(io.BytesIO(encode_image(pixels[..., :3], ".png", synthetic=True)))
    text, content = PngImagePlugin.PngInfo(), io.BytesIO()
    assert isinstance(marked, PngImagePlugin.PngImageFile)
    for key, value in {**marked.text, "Description": caption}.items():
        text.add_itxt(key, value)
    marked.save(content, "PNG", pnginfo=text, dpi=(figure.dpi, figure.dpi))
    return content.getvalue()


def _draw(sheet: Sheet) -> Figure:
    """All lengths are in the faces' own pixels, so that nothing is resampled."""
    step = SIDE + _GAP
    width, height = (count * step - _GAP for count in (len(sheet.headings), len(sheet.rows)))
    dpi = max(round(SIDE / _LARGEST + 1), -int(-width // _PAGE))
    size = min(_HEADING, SIDE * 72 / dpi / 8)  # smaller where there are many columns

    def wrapped(text: str, room: int, points: float) -> tuple[str, int]:
        """With the height that it takes."""
        lines = textwrap.wrap(printable(text), int(room * 72 / dpi / (0.6 * points)))
        return "\n".join(lines), round((len(lines) + 0.4) * 1.25 * points * dpi / 72)

    headings = [wrapped(heading, SIDE, size) for heading in sheet.headings]
    caption, below = wrapped(sheet.caption, width, _CAPTION) if sheet.shows_caption else ("", 0)
    above = max(tall for _, tall in headings)
    total = above + height + below
    figure = Figure(((width + 1e-3) / dpi, (total + 1e-3) / dpi), dpi)
    axes = figure.add_axes((0, below / total, 1, height / total), frame_on=False)
    montage = np.full((height, width, 3), 255, np.uint8)
    for y, row in zip(range(0, height, step), sheet.rows, strict=True):
        for x, tile in zip(range(0, width, step), row, strict=True):
            montage[y : y + SIDE, x : x + SIDE] = 232 if isinstance(tile, str) else tile
            if isinstance(tile, str):
                words = wrapped(tile, SIDE, size)[0]
                axes.text(x + SIDE / 2, y + SIDE / 2, words, size=size, ha="center", va="center")
    axes.imshow(montage, interpolation="none", extent=(0, width, height, 0), aspect="auto")
    axes.set_axis_off()
    for x, (heading, _) in zip(range(0, width, step), headings, strict=True):
        axes.text(x + SIDE / 2, -_GAP, heading, size=size, ha="center", va="bottom")
    axes.text(0, height + 2 * _GAP, caption, size=_CAPTION, va="top")
    return figure
