"""A rater's answers as one code, which is also what the page's file holds.

It is JSON and a CRC-32 in base 32, between two marks. So it has letters and digits alone, and
whatever else a mail client or a spreadsheet adds can be dropped. reports/study.js writes it.
"""

import base64
import codecs
import email
import html
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

from ..core.errors import InputError
from ..core.files import walk
from ..core.progress import log
from ..core.tables import MAX_BYTES

START, END = "HIFIBENCH1", "0END0"  # base 32 has no 0 or 1
# Quoted-printable bytes, escaped line ends as in JSON or Excel's XML, and tags.
_INSERTED = re.compile(
    r"=[0-9A-F]{2}|\\+[nrt]|_x000[AD]_|</?(?:a|br|wbr|div|p|span|blockquote)\b[^<>]*>", re.I
)


class Submission(BaseModel):
    study: str
    rater: str = Field(min_length=1)
    platform: dict[str, str] = {}  # Prolific's STUDY_ID and SESSION_ID
    list_number: int = Field(ge=0)
    finished: int  # milliseconds since 1970
    viewport: tuple[int, int]
    order: list[int]  # the trials, as they were shown
    answers: list[list[int]]  # by trial and question: a rating, or the position picked
    milliseconds: list[int]  # by trial
    simulated: bool = False


def encode(submission: Submission) -> str:
    content = submission.model_dump_json().encode()
    body = base64.b32encode(content + zlib.crc32(content).to_bytes(4))
    return START + body.decode().rstrip("=") + END


def read_codes(given: Sequence[str]) -> Iterator[tuple[str, Submission | None]]:
    """From files, folders, codes and `-`: where each code was, and None for a damaged one."""
    for position, argument in enumerate(given, 1):
        path = Path(os.path.expanduser(argument))  # noqa: PTH111 (this one never raises)
        # Path's own tests raise for a name as long as a code.
        if is_folder := os.path.isdir(path):  # noqa: PTH112
            texts = {str(file): _text(file) for file in walk(path)}
        elif os.path.exists(path):  # noqa: PTH110
            texts = {argument: _text(path)}
        elif argument == "-" or START in _bare(argument):
            texts = {f"argument {position}": sys.stdin.read() if argument == "-" else argument}
        else:
            raise InputError(f"{argument[:200]}: no such file or folder, and not a rater's code")
        found = {place: _bare(text).split(START)[1:] for place, text in texts.items()}
        if not any(found.values()):
            raise InputError(
                f"{argument}: no rater's code, which starts with {START}. Unpack an archive, and "
                "save a workbook or document as CSV or text"
            )
        for place, codes in found.items():
            if is_folder and not codes:
                log.warning("%s holds no rater's code.", place)
            for number, code in enumerate(codes, 1):
                yield (f"{place}, code {number}" if len(codes) > 1 else place), _decode(code)


def _decode(code: str) -> Submission | None:
    body = code.partition(END)[0]
    with suppress(ValueError):
        raw = base64.b32decode(body + "=" * (-len(body) % 8))
        if zlib.crc32(raw[:-4]).to_bytes(4) == raw[-4:]:
            return Submission.model_validate_json(raw[:-4])
    return None


def _bare(text: str) -> str:
    unwrapped = re.sub(r"=\r?\n", "", text)
    return re.sub("[^A-Z0-9]", "", html.unescape(_INSERTED.sub("", unwrapped)).upper())


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    content = path.read_bytes()
    if path.suffix.lower() == ".eml":  # whose parts and attachments may be in base 64
        parts = (part.get_payload(decode=True) for part in email.message_from_bytes(content).walk())
        content = b"\n".join(part for part in parts if isinstance(part, bytes))
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_wide else "utf-8", errors="replace")
