"""Getting one file from a host that may be slow, and may drop the connection."""

import time
from pathlib import Path

from ..core.errors import InputError
from ..core.progress import progress

PATIENCE = 3  # attempts in a row that bring no new byte
PAUSE_SECONDS = 1.0  # after the first of them; it then doubles


def download(url: str, folder: Path, name: str, show_progress: bool) -> Path:
    """Into a folder of its own. What has arrived stays there, so that a later call resumes."""
    import gdown

    folder.mkdir(parents=True, exist_ok=True)
    path, most, fruitless = folder / name, _arrived(folder), 0
    with progress(name, None, unit="B", unit_scale=True, disable=not show_progress) as bar:

        def advance(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        while not path.is_file():
            try:
                gdown.download(
                    _address(url),
                    str(path),
                    quiet=True,
                    use_cookies=False,
                    resume=True,
                    progress=advance,
                    timeout=60,
                )
            except (OSError, gdown.exceptions.DownloadError) as error:
                status = getattr(getattr(error, "response", None), "status_code", 500)
                fruitless = 0 if _arrived(folder) > most else fruitless + 1
                most = max(most, _arrived(folder))
                if fruitless == PATIENCE or status in (401, 403, 404, 410):
                    unreachable = "ConnectionError" in type(error).__name__
                    cause = "no connection" if unreachable else str(error).partition("\n")[0]
                    raise InputError(f"could not download {url}: {cause}") from None
                if "byte range" in str(error) and _cannot_resume(url, _arrived(folder)):
                    for partial in folder.iterdir():
                        partial.unlink()
                time.sleep(PAUSE_SECONDS * (2**fruitless // 2))
    return path


def _arrived(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.iterdir())


def _cannot_resume(url: str, start: int) -> bool:
    """gdown says the same of a host that is only busy, for which what has arrived must be kept."""
    import requests

    headers = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"}
    try:
        with requests.get(_address(url), headers=headers, stream=True, timeout=60) as response:
            is_page = response.headers.get("Content-Type", "").startswith("text/html")
            return response.status_code == 416 or (response.status_code == 200 and not is_page)
    except OSError:
        return False


def _address(url: str) -> str:
    if not url.startswith("hf://"):
        return url
    from huggingface_hub import hf_hub_url

    owner, repository, file = url.removeprefix("hf://").split("/", 2)
    return hf_hub_url(f"{owner}/{repository}", file)
