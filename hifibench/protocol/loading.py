"""From a protocol's name or file, and the user's changes, to a checked protocol."""

from collections.abc import Iterable, Mapping
from glob import escape, glob
from importlib.resources import files
from pathlib import Path
from typing import Any

from ..core.documents import Document, assign, merge, read_document
from ..core.errors import InputError, some, unknown
from ..core.progress import log
from ..core.settings import validate
from ..methods.files import Files
from ..metrics.metric import DerivedMetric
from ..networks.network import Network
from .model import Protocol

CHECKPOINT_SUFFIX = ".safetensors"
_ONNX_SUFFIX = ".onnx"
_PICKLE_SUFFIXES = (".pth", ".pt", ".ckpt", ".pkl", ".bin", ".pth.tar")


def builtin_protocols() -> dict[str, Path]:
    folder = Path(str(files("hifibench.protocols")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_protocol(name: str, folder: Path = Path()) -> Path:
    """A file, else the built-in protocol called `name` or `protocols/<name>.yaml`."""
    if (path := folder / Path(name).expanduser()).is_file():
        return path
    builtin = builtin_protocols()
    for stem, file in builtin.items():
        if Path(name).as_posix() in (stem, f"protocols/{stem}.yaml"):
            return file
    raise InputError(f"no file {path}, and {unknown('protocol', Path(name).stem, builtin)}")


def load_protocol(
    protocol: str | Path | Mapping[str, Any],
    changes: Iterable[tuple[str, Any]] = (),
    methods: Mapping[str, Any] | None = None,
    detectors: Mapping[str, Network] | None = None,
) -> Protocol:
    """Read a protocol, add `methods`, set each dotted key of `changes`, and add `detectors`."""
    if isinstance(protocol, Mapping):
        name, document = "the protocol", _from_mapping(protocol)
    else:
        path = find_protocol(str(protocol))
        name, document = str(path), read_document(path, find_protocol, name=path.stem)
    rows = document["methods"] = _section(document, "methods", name)
    for key, method in (methods or {}).items():
        old = rows.get(key)
        if isinstance(old, Mapping) and isinstance(method, Mapping):  # still the listed method
            method = {k: old[k] for k in ("trained_with", "own_sources") if k in old} | dict(method)
        rows[key] = method
    for key, value in changes:
        section, _, entry = key.partition(".")
        if value is None and section in ("methods", "metrics") and entry:
            listed = _section(document, section, name)
            if not any(f"{entry}.".startswith(f"{known}.") for known in listed):
                raise InputError(f"--set {key}: {unknown('name', entry, listed)}")
        document = assign(document, key, value)
    for key, detector in (detectors or {}).items():
        metrics = _section(document, "metrics", name)
        document["networks"] = _section(document, "networks", name) | {key: detector}
        if not any(isinstance(m, Mapping) and m.get("network") == key for m in metrics.values()):
            document["metrics"] = metrics | {f"{key}_auc": {"kind": "auc", "network": key}}
    loaded = validate(Protocol, document, name)
    named = {key: m.called(key) for key, m in loaded.methods.items() if isinstance(m, Files)}
    return loaded.model_copy(update={"methods": loaded.methods | named})


def _section(document: Document, key: str, name: str) -> Document:
    if not isinstance(section := document.get(key, {}), dict):
        raise InputError(f"{name}: {key} must be a mapping from names to settings")
    return section


def _from_mapping(protocol: Mapping[str, Any]) -> Document:
    parent = protocol.get("extends")
    base = read_document(find_protocol(str(parent)), find_protocol) if parent else {}
    return merge({**base, "name": "run"}, {k: v for k, v in protocol.items() if k != "extends"})


def methods_at(name: str, path: str | Path) -> dict[str, Document]:
    """The row that `--method NAME=PATH` adds, or the rows if both hold a `*`."""
    location = str(Path(path).expanduser())
    if "*" not in name:
        _refuse_pickles(name, path, [location])
        kind = "checkpoint" if location.endswith(CHECKPOINT_SUFFIX) else "files"
        if location.lower().endswith(_ONNX_SUFFIX) and not Path(location).is_dir():
            kind = "onnx-swapper"
        return {name: {"kind": kind, "path": location}}
    if name.count("*") != 1 or location.count("*") != 1:
        raise InputError(
            f"--method {name}={path}: a series needs one * in the name and one in the path"
        )
    before, after = location.split("*")
    matches = glob(f"{escape(before)}*{escape(after)}")  # noqa: PTH207
    parts = [match[len(before) : len(match) - len(after)] for match in matches]
    asks_for_graphs = after.lower().endswith(_ONNX_SUFFIX)  # a bare * would take in converters
    rows: dict[str, Document] = {}
    for part in sorted(parts, key=lambda part: (len(part), part)):  # so that 900 precedes 1000
        match = before + part + after
        if Path(match).is_dir() or match.endswith((CHECKPOINT_SUFFIX, ".zip")) or asks_for_graphs:
            label = (
                part.removesuffix(CHECKPOINT_SUFFIX)
                .removesuffix(".zip")
                .removeprefix(name.partition("*")[0])
            )
            if (row := name.replace("*", label)) in rows:
                raise InputError(f"--method {name}={path}: two matches would be called {row}")
            rows |= methods_at(row, match)
    if not rows:
        _refuse_pickles(name, path, matches)
        others = f", only {some(sorted(Path(m).name for m in matches))}" if matches else ""
        raise InputError(f"--method {name}={path}: no folder, zip or checkpoint matches{others}")
    return rows


def _refuse_pickles(name: str, path: str | Path, matches: Iterable[str]) -> None:
    files = sorted(Path(match) for match in matches if match.lower().endswith(_PICKLE_SUFFIXES))
    if names := [file.name for file in files if file.is_file()]:
        raise InputError(
            f"--method {name}={path}: PyTorch weights ({some(names)}) do not say which network "
            f"they are for, and a checkpoint here is a {CHECKPOINT_SUFFIX} file from `hifibench "
            "train` or `hifibench convert`.\nFor a network of your own, load them in Python and "
            'call hifibench.run(protocol, methods={"ours": module}), or save its results as images.'
        )


def select(protocol: Protocol, only: Iterable[str], skip: Iterable[str]) -> Protocol:
    """Keep some methods and metrics. A network's name stands for the metrics that use it."""
    wanted, unwanted = _expand(protocol, only, "--only"), _expand(protocol, skip, "--skip")
    derived = {n: m for n, m in protocol.metrics.items() if isinstance(m, DerivedMetric)}
    wanted |= {term for name in wanted & derived.keys() for term in derived[name].inputs()}

    def kept(named: Mapping[str, Any]) -> dict[str, Any]:
        chosen = wanted & named.keys() or named.keys()
        return {name: part for name, part in named.items() if name in chosen - unwanted}

    methods, metrics = kept(protocol.methods), kept(protocol.metrics)
    for name in derived.keys() & metrics.keys():
        if lost := set(derived[name].inputs()) - metrics.keys():
            log.info("Leaving out %s, which needs %s.", name, min(lost))
            del metrics[name]
    sweep = protocol.sweep
    if sweep:
        swept = tuple(name for name in sweep.metrics if name in metrics)
        sweep = sweep.model_copy(update={"metrics": swept}) if swept else None
    parts = protocol.dataset.parts()
    dataset = protocol.dataset.with_parts(*(sorted(own & {*parts}) for own in (wanted, unwanted)))
    chosen = {"dataset": dataset, "methods": methods, "metrics": metrics, "sweep": sweep}
    return protocol.model_copy(update=chosen)


def _expand(protocol: Protocol, names: Iterable[str], flag: str) -> set[str]:
    direct = {*protocol.methods, *protocol.metrics, *protocol.dataset.parts()}
    found = set()
    for name in [names] if isinstance(names, str) else names:
        users = {key for key, metric in protocol.measured().items() if metric.network == name}
        if name in protocol.networks and name not in direct and not users:
            example = f"--set 'metrics.{name}_auc={{kind: auc, network: {name}}}'"
            raise InputError(f"{flag}: no metric uses the network {name}; add one, as in {example}")
        if name not in direct and not users:
            raise InputError(f"{flag}: {unknown('method or metric', name, direct)}")
        found |= {name} if name in direct else users
    return found
