"""A Transformers image classifier, from a folder or from Hugging Face, as a forgery detector."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, TypeAdapter, model_validator

from hifibench.core.arrays import Pixels
from hifibench.core.errors import InputError
from hifibench.core.settings import Names, UserPath, validate
from hifibench.faces.boxes import Square
from hifibench.faces.face import Face, size_of
from hifibench.faces.resampling import clipped
from hifibench.networks.declared import DeclaredInput
from hifibench.networks.network import VERDICT, Crop, Model, TorchNetwork
from hifibench.weights.hub import cached_files, download_files, folder_files

from .labels import read_classes

if TYPE_CHECKING:
    from torch import nn

_SCALE = DeclaredInput.model_fields["scale"].default


def _folder_or_name(value: Any) -> Path | str:
    path = TypeAdapter(UserPath).validate_python(value)
    is_name = isinstance(value, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", value)
    return str(value) if is_name and not path.exists() else path


@dataclass(frozen=True)
class _Window:
    """The frame's own pixels, so that the model's processor does the only resizing."""

    square: Square | None

    def __call__(self, pixels: Pixels, face: Face) -> Pixels:
        if self.square is None:
            return pixels
        left, top, right, bottom = clipped(self.square.around(face.box[None]), size_of(pixels))[0]
        return pixels[top:bottom, left:right]


class HubDetector(TorchNetwork):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # labels are often 0 and 1
    outputs = VERDICT

    model: Annotated[Path | str, BeforeValidator(_folder_or_name)]  # a folder, or owner/name
    revision: str | None = None
    fake_labels: Names = ()
    # As in DeclaredInput, but for a box by default, which without a `size` is not resized.
    crop: Literal["arcface", "ffhq", "box", "frame"] | None = None
    template: tuple[tuple[float, float], ...] | None = None
    scale: float = _SCALE
    size: int | tuple[int, int] | None = None

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        data = dict(data)
        if files := data.pop("files", None):
            folder, *more = files if isinstance(files, list | tuple) else [files]
            if more or "model" in data:
                raise ValueError("takes one folder, as either `model` or `files`")
            data["model"] = TypeAdapter(UserPath).validate_python(folder)
        if isinstance(data.get("fake_labels"), int):
            data["fake_labels"] = [data["fake_labels"]]
        return data if data.get("template") else {"crop": "box"} | data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.revision and isinstance(self.model, Path):
            raise ValueError("`revision` is for a model on the hub, and this is a folder")
        try:
            self._cutter()
        except InputError as error:
            raise ValueError(str(error)) from None
        return self

    def _cutter(self) -> Crop:
        own_size = self.size is None and self.crop in ("box", "frame")
        settings = self.model_dump(include={"crop", "template", "scale", "size"}, exclude_none=True)
        settings |= {"normalisation": "raw"} | ({"size": 224} if own_size else {})
        cutter = validate(DeclaredInput, settings, "the face crop").cutter()
        return _Window(Square(self.scale) if self.crop == "box" else None) if own_size else cutter

    def describe(self) -> dict[str, Any]:
        """The files' content stands for the model, whatever it is called."""
        return {k: v for k, v in super().describe().items() if k not in ("model", "revision")}

    def own_files(self) -> list[Path] | None:
        if isinstance(self.model, str):
            files = cached_files(self.model, self.revision)
        elif self.model.is_dir():
            files = folder_files(self.model)
        else:
            raise InputError(f"{self.model}: no such folder, and not a hub name like owner/model")
        if files:
            read_classes(files[0], self.fake_labels)  # refused before any frame is decoded
        return files

    def fetch_own_files(self) -> None:
        download_files(
            str(self.model), self.revision, lambda config: read_classes(config, self.fake_labels)
        )

    def build(self, files: Sequence[Path]) -> tuple[Crop, nn.Module]:
        from .pretrained import load_classifier

        config, preprocessor, *tensors = files
        classes = read_classes(config, self.fake_labels)
        return load_classifier(config, preprocessor, tensors, classes, self._cutter())

    def load(self, files: Sequence[Path], device: str) -> Model:
        from hifibench.networks.runtime import torch_forward

        crop, module = self.build(files)  # some of Transformers' models need plain strides
        return Model(crop, torch_forward(module, device, channels_last=False), in_torch=True)
