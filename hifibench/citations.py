"""`cite`: BibTeX for what a run used."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from .core.errors import InputError
from .core.text import printable
from .render.formats import write
from .results.agreement import signed_inputs
from .results.folder import load
from .results.labelled import set_name, set_rows
from .results.lookup import ResultLookup
from .results.model import Results
from .weights.checkpoints import read_header


@cache
def catalogue() -> dict[str, Any]:
    content = yaml.safe_load((files("hifibench.reports") / "citations.yaml").read_bytes())
    entries = re.findall(r"^(@\w+\{([^,]+),.*?^\}\n)", content["entries"], re.M | re.S)
    return dict(content, entries={key: entry for entry, key in entries})


def cite(*runs: Results | str | Path, out: str | Path | None = None) -> str:
    """Return BibTeX for the datasets, networks, metrics and methods that some runs used."""
    text = _bibtex([run if isinstance(run, Results) else load(run) for run in runs])
    if out is not None:
        if _holds_own_entries(Path(out).expanduser()):
            raise InputError(f"{out} holds other entries, which would be lost; name another file")
        write(out, text.encode())
    return text


def _bibtex(runs: Sequence[Results]) -> str:
    """Each entry once, under a comment that says what it is for."""
    uses: dict[str, dict[str, None]] = {}
    uncited: dict[str, None] = {}
    for family, kind, name in (part for run in runs for part in _parts(run)):
        part = f"the {family.removesuffix('s')} {name}" + f" ({kind})" * (kind != name)
        keys = catalogue()[family].get(kind)
        if keys in (None, "yours"):
            why = "hifibench does not know its makers" if keys is None else "you supplied it"
            uncited[f"No entry for {part}: {why}."] = None
        for key in keys if isinstance(keys, list) else ():
            uses.setdefault(key, {})[part] = None
    cited = [
        _comment(f"For {', '.join(parts)}.") + catalogue()["entries"][key]
        for key, parts in uses.items()
    ]
    return "\n".join(filter(None, ["".join(map(_comment, uncited)), *cited]))


def _holds_own_entries(path: Path) -> bool:
    """Whether the file is a bibliography with more in it than `cite` would give again."""
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    for entry in catalogue()["entries"].values():
        text = text.replace(entry, "")
    return "@" in text


def _comment(text: str) -> str:
    """BibTeX knows no comments: it skips text, but only up to the next @."""
    return f"% {printable(text).replace('@', ' at ')}\n"


def _parts(run: Results) -> Iterator[tuple[str, str, str]]:
    """The family, kind and name of each."""
    record = run.record
    for kind in _datasets(run):
        yield "datasets", kind, kind
    finder = signed_inputs(record)["face finder"]
    # A labelled set's frames are not read if its scores were made elsewhere.
    if finder and any(column.network_kind != "scores" for column in record.columns.values()):
        yield "finders", finder["kind"], finder["kind"]
    for name, column in record.columns.items():
        if column.network and column.network_kind:
            yield "networks", column.network_kind, column.network
        yield "metrics", column.kind, name
    for name, method in record.methods.items():
        if method.kind != "items":  # a labelled set's rows are its data
            generator = method.kind == "checkpoint" and _generator(run, name)
            yield ("generators", generator, name) if generator else ("methods", method.kind, name)


def _datasets(run: Results) -> Iterator[str]:
    """Its own kind, and the published sets that it gathers or has cut crops from."""
    lookup, kind = ResultLookup(run), run.record.protocol["dataset"]["kind"]
    yield kind
    if kind in ("cross-dataset", "deepfakebench"):
        yield from (set_name(lookup, row).partition(" ")[0] for row in set_rows(lookup))
    if (signed_inputs(run.record).get("rules") or {}).get("aligned"):
        yield "deepfakebench"


def _generator(run: Results, name: str) -> str | None:
    """Only the checkpoint's file knows its architecture."""
    with suppress(InputError, OSError):
        path = (run.folder or Path()) / run.record.protocol["methods"][name]["path"]
        return read_header(path, "generator").kind
    return None
