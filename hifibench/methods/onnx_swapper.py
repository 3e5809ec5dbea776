"""Another project's swapper, as an ONNX file that the user supplies."""

import filecmp
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import SerializeAsAny, model_validator

from ..cache.plugins import plugin_key
from ..cache.store import Cache
from ..core.errors import InputError, Problems, unknown
from ..core.settings import UserPath
from ..datasets.dataset import PairTable
from ..networks.buffalo import Buffalo
from ..networks.network import Network
from ..weights.onnx_files import with_external_data
from ..weights.store import fingerprint, is_official, locate, refuse_placeholder, verified_digests
from .contracts import Contract, KnownModel, known_models, recognise
from .method import Generator, Swap, SwapSet

_BUFFALO_FILES = "w600k_r50.onnx", "arcface_w600k_r50.onnx"  # insightface's name and FaceFusion's
_HOW_TO_DECLARE = """\
{path} is not a swapper that is known here by its hash or file name.
If it is one of {names}, add: --set methods.NAME.model=MODEL
Otherwise declare what it takes and gives, in a protocol. For example:
methods:
  NAME:
    kind: onnx-swapper
    path: {path.name}
    recogniser: buffalo
    contract:
      target: {{name: target, crop: arcface, size: 256, normalisation: signed}}
      embedding: {{name: source, normalise: true}}
      output: signed"""


class OnnxSwapper(Generator):
    path: UserPath
    model: str | None = None  # a known model, if its file does not tell
    contract: Contract | None = None  # for any other
    recogniser: SerializeAsAny[Network] | None = None  # a known model's is `buffalo`
    converter: UserPath | None = None  # a known model's lies beside it

    @model_validator(mode="after")
    def _check_model(self) -> Self:
        if self.model and self.contract:
            raise ValueError("takes a `model` or a `contract`, not both")
        if self.model and self.model not in known_models():
            raise ValueError(unknown("model", self.model, known_models()))
        return self

    @cached_property
    def known(self) -> KnownModel:
        """Its row of the table, or one made from the declared contract."""
        _require(self.path, "")
        if self.contract:
            return KnownModel(
                build="An ONNX file with a declared contract.", contract=self.contract
            )
        if (name := self.model or recognise(self.path)) is None:
            names = ", ".join(known_models())
            raise InputError(_HOW_TO_DECLARE.format(path=self.path, names=names))
        return known_models()[name]

    def check(self) -> None:
        embedding, problems = self.known.contract.embedding, Problems()
        if self.recogniser and not embedding:
            problems.add("takes its source as a picture, so it has no use for a `recogniser`")
        if self.converter and not (embedding and embedding.conversion == "converter"):
            problems.add("has no `conversion: converter`, so it has no use for a `converter`")
        for companion in self._recogniser, self._converter:
            with problems.collect():
                companion()
        problems.raise_any()

    def _recogniser(self) -> Network | None:
        if not self.known.contract.embedding:
            return None
        if self.contract and not self.recogniser:
            raise InputError("its contract has an `embedding`, so name the `recogniser` for it")
        network = self.recogniser or Buffalo(kind="buffalo")
        if "identity" not in network.outputs or not network.cacheable:
            raise InputError(f"recogniser: {network.kind} is not a recogniser with saved weights")
        if isinstance(network, Buffalo) and not network.files:
            beside = [
                file for name in _BUFFALO_FILES if (file := self.path.parent / name).is_file()
            ]
            network = network.model_copy(update={"files": tuple(beside[:1])})
        if (files := locate(network)) is None:
            put = f"put {' or '.join(_BUFFALO_FILES)} beside it, or "
            raise InputError(
                f"{self.path.name} needs the recogniser {network.kind}, which is not here: "
                f"{put * isinstance(network, Buffalo)}"
                f"run `hifibench weights add {network.kind} FILE`"
            )
        for file in files:
            refuse_placeholder(file)
        return network

    def _converter(self) -> Path | None:
        embedding, name = self.known.contract.embedding, self.known.converter
        if not (embedding and embedding.conversion == "converter"):
            return None
        if (path := self.converter or (self.path.parent / name if name else None)) is None:
            raise InputError("its contract has `conversion: converter`, so name the `converter`")
        _require(path, f", which converts the embedding for {self.path.name}; see `converter`")
        return path

    def fingerprint(self, cache: Cache) -> Any:
        recogniser, graphs = self._recogniser(), filter(None, (self.path, self._converter()))
        return (
            self.version,
            self.known.contract.model_dump(mode="json"),
            [[cache.digest(file) for file in with_external_data([graph])] for graph in graphs],
            recogniser and fingerprint(recogniser, cache),
        )

    def supply(self, table: PairTable, cache: Cache) -> SwapSet:
        recogniser, notes = self._recogniser(), []
        if self.known.sha256 not in (None, cache.digest(self.path)):
            notes.append(f"{self.path.name} does not have the released file's SHA-256.")
        if recogniser and not self.contract:
            digests = verified_digests(recogniser, cache)
            if not is_official(Buffalo(kind="buffalo"), digests):
                notes.append("Its recogniser is not known to be the official w600k_r50.")
        code = plugin_key(recogniser, cache) if recogniser else ""
        return replace(super().supply(table, cache), code=code, notes=notes)

    def load(self, device: str) -> Swap:
        from .swapping import load_swapper

        companions = self._recogniser(), self._converter()
        return load_swapper(
            self.path, self.known.contract, *companions, device, doubt_range=bool(self.contract)
        )

    def helpers(self) -> tuple[str, ...]:
        """A kind without weights of its own, such as `onnx-recogniser`, names no one network."""
        recogniser = self._recogniser()
        own = [recogniser.kind] if recogniser and recogniser.weights else []
        trained = ["buffalo"] if recogniser and not self.contract else []
        return tuple(dict.fromkeys((*trained, *own, *self.trained_with)))

    def embeds_with(self, judge: Network) -> bool:
        """Whether a judge has its recogniser's files, under whatever kind and name."""
        recogniser = self._recogniser()
        own, other = (recogniser and locate(recogniser)) or [], locate(judge) or []
        return 0 < len(own) == len(other) and all(
            filecmp.cmp(*both, shallow=False) for both in zip(own, other, strict=True)
        )


def _require(file: Path, purpose: str) -> None:
    if not file.is_file():
        raise InputError(f"{file}: no such file{purpose}")
    refuse_placeholder(file)
