"""What a swapper's ONNX graph takes and gives, and the models for which that is known."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal, Self

import yaml
from pydantic import model_validator

from ..core.settings import Settings
from ..networks.declared import DeclaredInput
from ..weights.store import sha256


class Picture(DeclaredInput):
    name: str  # of the graph's input


class Embedding(Settings):
    """The recogniser's vector for the source, converted and then normalised."""

    name: str  # of the graph's input
    # `emap` multiplies the unit vector by the graph's last initialiser. A `converter` is a second
    # graph, which is given the vector as it is.
    conversion: Literal["none", "emap", "converter"] = "none"
    normalise: bool


class Contract(Settings):
    """What a wrong guess would silently spoil has no default."""

    target: Picture
    source: Picture | None = None
    embedding: Embedding | None = None
    # The range of the first output, which has the target's size, channels and layout.
    output: Literal["unit", "signed", "raw"]
    border: Literal["black", "edge"] = "black"  # of aligned crops, beyond the frame
    mask: Literal["fade", "output", "insightface", "facefusion"] = "fade"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.source is None) == (self.embedding is None):
            raise ValueError("needs either a `source` picture or an `embedding`")
        if self.target.crop in ("box", "frame"):
            raise ValueError("the target must be aligned: `crop` arcface or ffhq, or a `template`")
        return self

    def input_names(self) -> list[str]:
        """The target's first."""
        return [part.name for part in (self.target, self.source, self.embedding) if part]


class KnownModel(Settings):
    build: str  # whose it is, as a sentence
    contract: Contract
    converter: str | None = None  # the name of that file
    sha256: str | None = None
    bytes: int | None = None


@cache
def known_models() -> dict[str, KnownModel]:
    """By the released file's name, without `.onnx`."""
    table = yaml.safe_load((files("hifibench.methods") / "swappers.yaml").read_bytes())
    return {name: KnownModel.model_validate(row) for name, row in table["models"].items()}


def recognise(path: Path) -> str | None:
    """Which known model a file is. Only one that may have been renamed is read."""
    named, size = path.stem.lower(), path.stat().st_size
    for name, model in known_models().items():
        if name != named and model.bytes == size and model.sha256 == sha256(path):
            return name
    return named if named in known_models() else None
