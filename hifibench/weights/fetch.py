"""Getting weights that are not in the store yet."""

import shutil
import zipfile
from pathlib import Path

from ..core.errors import InputError
from ..core.files import replacing, weights_root
from ..core.hashing import key_of
from ..core.progress import log, progress
from .catalogue import Download, Weighted
from .store import locate, refuse_placeholder, sha256, storing


def check_obtainable(part: Weighted, hint: str = "") -> None:
    """Raise with directions if a person has to get the files."""
    if locate(part) is None and part.weights is not None and not part.weights.downloads:
        raise InputError(
            f"{part.kind} has no weights yet. Get {part.weights.manual}\n"
            f"from {part.weights.address} ({part.weights.licence}),\n"
            f"then run: hifibench weights add {part.kind} FILE...{hint}"
        )


def obtain(part: Weighted) -> list[Path]:
    """The plug-in's files, downloaded first if need be."""
    check_obtainable(part)
    if locate(part) is None:
        _fetch(part)
    return locate(part) or []


def _fetch(part: Weighted) -> None:
    entry = part.weights
    assert entry is not None
    log.info("Fetching %s (%s) by %s.", part.kind, entry.size, entry.maker)
    log.info("Terms: %s. See %s", entry.licence, entry.address)
    # Finished files wait here, so that a broken fetch resumes with the next one.
    waiting = weights_root() / part.kind / ".downloads"
    several = len(entry.downloads) > 10
    with progress(part.kind, len(entry.downloads), unit="file", disable=not several) as bar:
        for download in entry.downloads:
            try:
                _download(download, waiting / key_of(download.url, download.member), not several)
            except InputError as error:
                raise InputError(
                    f"{part.kind}: {error}\nTry again, or get the files from {entry.address} "
                    f"and run: hifibench weights add {part.kind} FILE..."
                ) from None
            bar.update()
    with storing(part.kind) as folder:
        for download in entry.downloads:
            (folder / download.name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(waiting / key_of(download.url, download.member), folder / download.name)
        if not all(download.sha256 for download in entry.downloads):
            shutil.rmtree(waiting)  # unverified, so not to be used again if the check fails
            part.check([folder / download.name for download in entry.downloads])
    shutil.rmtree(waiting, ignore_errors=True)


def _download(download: Download, path: Path, show_progress: bool) -> None:
    import pooch

    if path.is_file():
        return
    url = _address(download.url)
    with replacing(path) as scratch:
        try:
            pooch.HTTPDownloader(progressbar=show_progress, timeout=60, chunk_size=1 << 20)(
                url, str(scratch), None
            )
            refuse_placeholder(scratch)
            if download.member:
                _keep_member(scratch, download.member)
        except InputError as error:
            raise InputError(str(error).replace(str(scratch), url)) from None
        except (OSError, zipfile.BadZipFile) as error:
            cause = "no connection" if "ConnectionError" in type(error).__name__ else error
            raise InputError(f"could not download {url}: {cause}") from None
        if not sha256(scratch).startswith(download.sha256 or ""):
            raise InputError(f"{url} does not have the expected SHA-256 {download.sha256}")


def _address(url: str) -> str:
    if not url.startswith("hf://"):
        return url
    from huggingface_hub import hf_hub_url

    owner, repository, file = url.removeprefix("hf://").split("/", 2)
    return hf_hub_url(f"{owner}/{repository}", file)


def _keep_member(path: Path, member: str) -> None:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if f"/{name}".endswith(f"/{member}")]
        if not names:
            raise InputError(f"{path} holds no {member}")
        content = archive.read(names[0])
    path.write_bytes(content)
