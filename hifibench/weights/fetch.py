"""Getting weights that are not in the store yet."""

import shutil
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from ..core.errors import InputError
from ..core.files import weights_root
from ..core.hashing import key_of
from ..core.progress import log, progress
from .catalogue import Download, Weighted
from .download import download
from .registry import catalogue
from .store import locate, record_fetched, refuse_placeholder, sha256, storing


def check_obtainable(part: Weighted, hint: str = "") -> None:
    """Raise with directions if a person has to get the files."""
    if locate(part) is None and part.weights is not None and not part.weights.downloads:
        raise InputError(
            f"{part.kind} has no weights yet. Get {part.weights.manual}\n"
            f"Terms: {part.weights.licence}. See {part.weights.address}\n"
            f"Then run: hifibench weights add {part.kind} FILE...{hint}"
        )


def obtain(part: Weighted) -> list[Path]:
    """The plug-in's files, downloaded first if need be."""
    check_obtainable(part)
    if locate(part) is None and part.weights is None:
        part.fetch_own_files()
    elif locate(part) is None:
        from filelock import FileLock

        _waiting().mkdir(parents=True, exist_ok=True)
        with FileLock(_waiting() / "lock"):  # two runs would append to one partial file
            if locate(part) is None:
                _fetch(part)
    return locate(part) or []


def _waiting() -> Path:
    """Where downloads stay until they are in the store."""
    return weights_root() / ".downloads"


def _fetch(part: Weighted) -> None:
    entry = part.weights
    assert entry is not None
    log.info("Fetching %s (%s) by %s.", part.kind, entry.size, entry.maker)
    log.info("Terms: %s. See %s", entry.licence, entry.address)
    several, files = len(entry.downloads) > 10, {}
    try:
        for wanted in progress(part.kind, None, iterable=entry.downloads, disable=not several):
            files[wanted.url] = _from_any_address(wanted, not several)
    except InputError as error:
        raise InputError(
            f"{part.kind}: {error}\nThe same command resumes. Or get the files from "
            f"{entry.address} and run: hifibench weights add {part.kind} FILE..."
        ) from None
    _store(part, files)
    if any(wanted.member for wanted in entry.downloads):
        _store_others(files)
    for file in files.values():
        shutil.rmtree(file.parent, ignore_errors=True)


def _from_any_address(wanted: Download, show_progress: bool) -> Path:
    for url in (wanted.url, *wanted.copies)[:-1]:
        try:
            return _verified(wanted, url, show_progress)
        except InputError as error:
            log.warning("%s\nTrying a third party's copy, which must have the same hash.", error)
    return _verified(wanted, (wanted.url, *wanted.copies)[-1], show_progress)


def _verified(wanted: Download, url: str, show_progress: bool) -> Path:
    name = "archive.zip" if wanted.member else Path(wanted.name).name
    file = download(url, _waiting() / key_of(url), name, show_progress)
    try:
        refuse_placeholder(file)
        if not (wanted.member or sha256(file).startswith(wanted.sha256 or "")):
            raise InputError(f"{file} does not have the expected SHA-256 {wanted.sha256}")
    except InputError as error:
        file.unlink()  # it is known not to be the file, and would stand in the way of that
        raise InputError(str(error).replace(str(file), url)) from None
    return file


def _store(part: Weighted, files: dict[str, Path]) -> None:
    assert part.weights is not None
    downloads = part.weights.downloads
    with storing(part.kind) as folder:
        try:
            for wanted in downloads:
                _unpack(wanted, files[wanted.url], folder / wanted.name)
            if not all(wanted.sha256 for wanted in downloads):
                part.check([folder / wanted.name for wanted in downloads])
        except InputError as error:
            kept = ", ".join(str(file) for file in files.values())
            raise InputError(
                f"{part.kind}: {str(error).replace(f'{folder}/', '')}\nThe download is kept as "
                f"{kept}. The same command tries it again; delete it to download it anew."
            ) from None
        record_fetched(part.kind, [sha256(folder / wanted.name) for wanted in downloads])


def _store_others(files: dict[str, Path]) -> None:
    """Keep what other entries would download the same archive for."""
    for other in catalogue().values():
        urls = {wanted.url for wanted in other.weights.downloads} if other.weights else set()
        if urls and urls <= files.keys() and locate(other) is None:
            with suppress(InputError):  # its own fetch will say why
                _store(other, files)


def _unpack(wanted: Download, file: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    if not wanted.member:
        shutil.copyfile(file, destination)
        return
    try:
        with zipfile.ZipFile(file) as archive:
            names = [n for n in archive.namelist() if f"/{n}".endswith(f"/{wanted.member}")]
            if not names:
                raise InputError(f"{wanted.url} holds no {wanted.member}")
            destination.write_bytes(archive.read(names[0]))
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{wanted.url}: {error}") from None
    if not sha256(destination).startswith(wanted.sha256 or ""):
        raise InputError(f"{wanted.member} does not have the expected SHA-256 {wanted.sha256}")
