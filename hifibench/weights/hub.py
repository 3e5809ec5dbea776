"""The files of a Transformers image model, in a folder or in Hugging Face's own cache."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.progress import log

CONFIG, PREPROCESSOR = "config.json", "preprocessor_config.json"
_TENSORS = (  # in the order in which Transformers prefers them
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as JSON: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: is not a mapping of settings")
    return content


def folder_files(folder: Path) -> list[Path]:
    """The two configurations and the tensors. Nothing else in the folder decides the model."""
    return _files(folder, lambda name: folder / name if (folder / name).is_file() else None)


def cached_files(name: str, revision: str | None) -> list[Path] | None:
    """Without asking the hub, so a branch stays where it was when it was downloaded."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(InputError, ValueError):
        if isinstance(config := try_to_load_from_cache(name, CONFIG, revision=revision), str):
            return folder_files(Path(config).parent)
    return None


def download_files(name: str, revision: str | None, check: Callable[[Path], object]) -> None:
    """`check` may refuse the model by its configuration, before the tensors are downloaded."""
    from huggingface_hub import errors, hf_hub_download

    def get(file: str) -> Path | None:
        try:
            path = Path(hf_hub_download(name, file, revision=revision))
        except Exception as error:  # the client's own, and those of whichever HTTP library it has
            if isinstance(error, errors.EntryNotFoundError) and not isinstance(
                error, errors.LocalEntryNotFoundError
            ):
                return None
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{name}: no such folder, and Hugging Face did not give its {file}: {cause}"
            ) from None
        if file == CONFIG:
            check(path)
        return path

    log.info("Fetching %s. Terms: see https://huggingface.co/%s", name, name)
    _files(name, get)
    if cached_files(name, revision) is None:
        raise InputError(f"{name} changed while it was downloaded; run the command again")


def _files(place: object, get: Callable[[str], Path | None]) -> list[Path]:
    def first(*names: str) -> Path:
        if found := next(filter(None, map(get, names)), None):
            return found
        raise InputError(f"{place}: has no {' or '.join(names)}")

    files = [first(CONFIG), first(PREPROCESSOR), first(*_TENSORS)]
    if files[-1].suffix == ".json":
        shards = read_json(files[-1]).get("weight_map")
        names = sorted({*map(str, shards.values())}) if isinstance(shards, dict) else []
        if not names or any(Path(name).name != name for name in names):
            raise InputError(f"{files[-1]}: its weight_map must name files beside it")
        files[-1:] = map(first, names)
    return files
