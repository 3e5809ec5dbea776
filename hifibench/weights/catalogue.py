"""What is known of each set of weights, and the plug-ins that need one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from ..core.errors import InputError
from ..core.plugins import Plugin
from ..core.settings import UserPaths


@dataclass(frozen=True)
class Download:
    """A file at its maker's own address."""

    name: str
    url: str  # or `hf://<owner>/<repository>/<file>` on Hugging Face
    sha256: str | None = None  # of the file that is kept; the first digits will do
    member: str | None = None  # the file to keep, if the address holds a zip
    copies: tuple[str, ...] = ()  # others' addresses, tried next; only with a `sha256`


def drive(file_id: str) -> str:
    return f"https://drive.google.com/uc?id={file_id}"


@dataclass(frozen=True)
class Weights:
    """A catalogue entry."""

    maker: str
    address: str  # where people find the files and their terms
    licence: str
    megabytes: float | None  # None where the maker does not say
    downloads: tuple[Download, ...] = ()  # all that is needed, if it comes unattended
    manual: str = ""  # otherwise, which files to get
    bundled: tuple[str, ...] = ()  # or `<distribution>/<path>` of files that pip installed
    official: tuple[str, ...] = ()  # SHA-256 of further files known to be the maker's

    @property
    def size(self) -> str:
        return f"{self.megabytes:g} MB" if self.megabytes else "size not stated"

    def is_official(self, digest: str) -> bool:
        known = (*self.official, *(file.sha256 for file in self.downloads if file.sha256))
        return digest.startswith(known)


class Weighted(Plugin):
    """A plug-in that loads files: those in `files`, else the store's files for its kind."""

    weights: ClassVar[Weights | None] = None
    cacheable: ClassVar[bool] = True  # false if its settings and files do not decide its output
    runtime: ClassVar[Literal["torch", "onnxruntime", "cpu"]] = "torch"  # `cpu`: never on a GPU

    files: UserPaths = ()

    def own_files(self) -> list[Path] | None:
        """Those that its settings name, or None until `fetch_own_files` has got them."""
        if absent := [file for file in self.files if not file.is_file()]:
            raise InputError(f"{absent[0]}: no such file (named for {self.kind})")
        return list(self.files)

    def fetch_own_files(self) -> None:
        raise TypeError(f"{type(self).__name__} must define fetch_own_files()")

    def check(self, files: Sequence[Path]) -> None:
        """Raise InputError unless these files load, whole, as this plug-in's."""
        raise InputError(f"{self.kind} takes no files")


class Resource(Weighted):
    """Files that are neither a network nor a face finder, such as a dataset's."""

    family = "resources"


def pick(files: Sequence[Path], *suffixes: str) -> Path:
    """The only file, or the only one with one of these suffixes."""
    found = [file for file in files if not suffixes or file.suffix.lower() in suffixes]
    if len(found) != 1:
        kind = f"{' or '.join(suffixes)} " if suffixes else ""
        given = ", ".join(file.name for file in files) or "none"
        raise InputError(f"expected one {kind}file, but got: {given}")
    return found[0]
