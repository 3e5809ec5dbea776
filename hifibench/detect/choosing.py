"""From the names of detectors to a protocol that holds them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core.documents import read_document
from ..core.errors import InputError, Problems, unknown
from ..core.plugins import registered
from ..core.settings import validate
from ..metrics.metric import Metric
from ..networks.network import Network
from ..networks.scores import ScoreTable
from ..protocol.loading import CHECKPOINT_SUFFIX, find_protocol
from ..protocol.model import Protocol
from ..weights.fetch import check_obtainable
from .files import Files

_WEIGHTS = (CHECKPOINT_SUFFIX, ".onnx", ".pt", ".pth", ".ckpt", ".bin", ".tar")
_DECLARE = """{name}: an ONNX file does not say what it takes and gives. Declare it in mine.yaml,
with the values that it was trained with:
  networks:
    mine:
      kind: onnx-detector
      files: {name}
      crop: box
      size: 224
      normalisation: imagenet
      output: logits
Then give: --protocol mine.yaml --detector mine"""


def protocol_for(
    detectors: Mapping[str, str | Path | Network], lender: str | Path | None
) -> Protocol:
    """Of the lender, only the finder and the chosen networks are read. The rest may be absent."""
    path = find_protocol(str(lender)) if lender else None
    document = read_document(path, find_protocol) if path else {}
    if not isinstance(lent := document.get("networks") or {}, Mapping):
        raise InputError(f"{path}: networks must be a mapping from names to settings")
    if not detectors:
        raise InputError("there is no detector; name one with --detector")
    networks = {
        name: own if isinstance(own, Network) else _settings(str(own), lent)
        for name, own in detectors.items()
    }
    finder = {"finder": document["finder"]} if "finder" in document else {}
    keys = {"name": "detect", "dataset": Files(), "networks": networks, **finder}
    protocol, problems = validate(Protocol, keys, path or "--detector"), Problems()
    for name, network in protocol.networks.items():
        if isinstance(network, ScoreTable):
            problems.add(f"{name} is a table of scores, so it cannot look at a file")
        elif "fake" not in network.outputs:
            problems.add(f"{name} is not a detector: it gives {', '.join(network.outputs)}")
        else:
            with problems.collect():
                check_obtainable(network)
    problems.raise_any()
    # A plan fetches and identifies the networks that some metric names.
    metrics = {name: Metric.named("auc", network=name) for name in networks}
    return protocol.model_copy(update={"metrics": metrics})


def _settings(name: str, lent: Mapping[str, Any]) -> Any:
    if name in lent:
        return {"kind": name, **lent[name]} if isinstance(lent[name], Mapping) else lent[name]
    if name in registered("networks"):
        return {"kind": name}
    path = Path(name).expanduser()
    if (suffix := path.suffix.lower()) == ".onnx":
        raise InputError(_DECLARE.format(name=name))
    if path.is_dir():
        return {"kind": "hub-detector", "model": str(path.absolute())}
    if suffix == CHECKPOINT_SUFFIX:
        return {"kind": "trained-detector", "files": path}
    if path.exists() or suffix in _WEIGHTS:
        raise InputError(
            f"{name}: only a {CHECKPOINT_SUFFIX} file from `hifibench train` describes itself. "
            "Add a published detector's file with `hifibench weights add NAME FILE`, and give NAME"
        )
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        return {"kind": "hub-detector", "model": name}
    raise InputError(unknown("detector", name, {*lent, *registered("networks")}))
