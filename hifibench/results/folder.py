"""Run folders on disk.

A run is first written whole to a hidden folder. Renaming that to `.finished` commits it; its files
then move into place, and until they all have, readers look there first. So a folder always opens
as the old run or the new one, and no file that hifibench did not write is touched.
"""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
from pydantic import ValidationError

from ..cache.store import Cache
from ..core.errors import InputError
from ..core.files import replacing, scratch_name, write_whole
from .model import FORMAT_VERSION, THUMBNAIL_COLUMNS, Results, RunRecord
from .paths import PathWriter, is_path, keep_places, located

RECORD = "run.json"
TABLES = (
    "pairs",
    "samples",
    "summary",
    "details",
    "references",
    "replicates",
    "sweeps",
    "thumbnails",
)
_WRITTEN = (*TABLES, "clips")  # which follows from the others, and so is never read
_FILES = (("pairs", "source"), ("pairs", "target"), ("thumbnails", "swap_file"))
_FINISHED = ".finished"
_CLAIMS = ("protocol", "notes", "real_codec", "methods", "columns", "weights")  # of the record


class Altered(InputError):
    """A run's tables are not those that it wrote."""


def check_destination(folder: Path) -> None:
    """Refuse a folder in which a run would overwrite somebody else's file."""
    if any(place.exists() and not place.is_dir() for place in (folder, *folder.parents)):
        raise InputError(f"{folder} is not a folder; choose another --out")
    if not os.access(next(p for p in (folder, *folder.absolute().parents) if p.exists()), os.W_OK):
        raise InputError(f"{folder} cannot be written; choose another --out")
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads(_newest(folder, RECORD).read_bytes())
        if record["hifibench"]:
            return _check_format(record["format"], folder)
    for name in (RECORD, *(f"{table}.parquet" for table in _WRITTEN)):
        if (folder / name).exists():
            raise InputError(
                f"{folder / name} is not part of a hifibench run; choose another --out"
            )


def save(
    results: Results, folder: Path, data: Path | None = None, cache: Cache | None = None
) -> Results:
    """`data` is the dataset's folder. The cache is told where the written paths lead."""
    check_destination(folder)
    paths = PathWriter(folder, results.record.protocol, data)
    scratch = folder / scratch_name()
    try:
        digests = {}
        for name in _WRITTEN:
            with replacing(scratch / f"{name}.parquet") as file:
                table = paths.table(getattr(results, name))
                table.to_parquet(file, index=False, compression="zstd")
                digests[name] = sha256(file.read_bytes()).hexdigest()
        content = results.record.model_dump() | ({"data": str(data.absolute())} if data else {})
        record = RunRecord.model_validate(paths.value(content) | {"digests": digests})
        record.digests[RECORD] = _digest_of_claims(record.model_dump_json())
        write_whole(scratch / RECORD, text := record.model_dump_json(indent=2).encode() + b"\n")
        if cache:
            keep_places(paths.places, folder, text, cache)
        _move_into_place(folder)
        scratch.rename(folder / _FINISHED)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    _move_into_place(folder)
    return replace(results, folder=folder)


def load(run_dir: str | Path) -> Results:
    """Open a run folder."""
    folder = Path(run_dir).expanduser()
    if not _newest(folder, RECORD).is_file():
        raise InputError(f"{folder}: not a run folder, as it has no {RECORD}")
    try:
        content = json.loads(text := _newest(folder, RECORD).read_bytes())
        _check_format(content["format"], folder)
        record = RunRecord.model_validate(content)
    except ValueError, KeyError, TypeError, ValidationError:
        raise InputError(f"{folder / RECORD}: not the record of a hifibench run") from None
    files = {name: _content(folder, name) for name in _WRITTEN}
    if record.format > 2 or record.digests:
        _check_digests(folder, files, record.digests)
    tables = {name: _table(folder, name, files[name]) for name in TABLES}
    _add_newer_columns(tables)
    for name, column in _FILES if record.format > 1 else ():
        tables[name][column] = located(tables[name][column], folder, text)
    return Results(record, **tables, folder=folder)


def record_is_edited(results: Results) -> bool:
    """Whether run.json differs from its own digest, if it has one."""
    if not (results.folder and (stated := results.record.digests.get(RECORD))):
        return False
    return stated != _digest_of_claims(_newest(results.folder, RECORD).read_bytes())


def _digest_of_claims(text: str | bytes) -> str:
    """From the JSON rather than the model, whose fields may grow, and whatever its layout."""
    content = json.loads(text, parse_int=float)
    claims = json.dumps([content[key] for key in _CLAIMS], sort_keys=True)
    return sha256(claims.encode()).hexdigest()


def relocated(results: Results, value: Any) -> Any:
    """A part of a run's record, with its paths as they open on this machine."""
    if isinstance(value, dict):
        return {key: relocated(results, item) for key, item in value.items()}
    if isinstance(value, list):
        return [relocated(results, item) for item in value]
    if not (results.folder and is_path(value)):
        return value
    record = _newest(results.folder, RECORD).read_bytes()
    return str(Path(located(pd.Series([f"{value}/."]), results.folder, record)[0]))


def _add_newer_columns(tables: dict[str, pd.DataFrame]) -> None:
    """Those that format 1 lacks, as nulls."""
    for table in tables["summary"], tables["sweeps"]:
        if "defect" not in table:
            table["defect"] = pd.Series(index=table.index, dtype="string")
    for column in THUMBNAIL_COLUMNS:
        if column not in tables["thumbnails"]:
            tables["thumbnails"][column] = None


def _content(folder: Path, name: str) -> bytes | None:
    path = _newest(folder, f"{name}.parquet")
    return path.read_bytes() if path.is_file() else None


def _check_digests(folder: Path, files: dict[str, bytes | None], digests: dict[str, str]) -> None:
    if altered := [
        f"{name}.parquet"
        for name, content in files.items()
        if content is not None and sha256(content).hexdigest() != digests.get(name)
    ]:
        raise Altered(
            f"{folder}: {', '.join(altered)} has been edited or damaged, or is from another run: "
            f"it differs from the digest in {RECORD}. Get the original, or run the protocol again."
        )


def _table(folder: Path, name: str, content: bytes | None) -> pd.DataFrame:
    if content is None and name == "thumbnails":  # deleted for the faces that it held
        return pd.DataFrame(columns=THUMBNAIL_COLUMNS)
    try:
        return pd.read_parquet(BytesIO(content or b""))
    except (OSError, pyarrow.ArrowException) as error:
        state = "missing" if content is None else "damaged"
        raise Altered(f"{folder / name}.parquet: {state}") from error


def _check_format(version: int, folder: Path) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{folder} has run format {version}, but this hifibench knows formats up to "
            f"{FORMAT_VERSION}; upgrade hifibench"
        )


def _newest(folder: Path, name: str) -> Path:
    return path if (path := folder / _FINISHED / name).exists() else folder / name


def _move_into_place(folder: Path) -> None:
    if (finished := folder / _FINISHED).is_dir():
        for file in sorted(finished.iterdir(), key=lambda file: file.name == RECORD):
            file.replace(folder / file.name)
        finished.rmdir()
