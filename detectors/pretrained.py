"""Transformers' own classes, filled from files that it is never left to find or open itself."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image
from torch import Tensor, nn

from hifibench.core.arrays import Array, Pixels
from hifibench.core.errors import InputError, some
from hifibench.faces.face import Face
from hifibench.networks.architectures.layers import Normalise
from hifibench.networks.network import Crop
from hifibench.weights.hub import read_json
from hifibench.weights.store import refuse_placeholder
from hifibench.weights.tensors import Tensors, read_tensors

from .classifiers import Verdict
from .labels import Classes

_FAULTS = {
    "missing_keys": "lacks",
    "unexpected_keys": "has unexpected",
    "mismatched_keys": "has wrongly shaped",
}


def load_classifier(
    config: Path, preprocessor: Path, tensors: Sequence[Path], classes: Classes, cut: Crop
) -> tuple[Crop, nn.Module]:
    with _blaming(config):
        classifier = _classifier(config, tensors)
    with _blaming(preprocessor):
        crop = _ProcessedCrop(cut, _processor(preprocessor, classifier.config))
        if crop.varies():
            raise InputError(
                f"{preprocessor}: leaves faces at different sizes, so the detector needs a `size`"
            )
        module = nn.Sequential(crop.normalisation(), Verdict(_LogOdds(classifier, classes))).eval()
        with torch.no_grad():
            module(torch.tensor(crop.trial(64, 64)).permute(2, 0, 1)[None].contiguous() / 255)
    return crop, module


def _classifier(path: Path, files: Sequence[Path]) -> Any:
    settings = _plain_settings(path)
    name = str(next(iter(settings.get("architectures") or ()), None))
    if "ForImageClassification" not in name or not hasattr(transformers, name):
        raise InputError(f"{path}: its architecture, {name}, is no classifier of Transformers'")
    tensors: Tensors = {}
    for file in files:
        refuse_placeholder(file)
        tensors |= read_tensors(file)
    if broken := [key for key, tensor in tensors.items() if not tensor.isfinite().all()]:
        raise InputError(f"{files[0]}: has non-finite values in {some(broken)}")
    architecture = getattr(transformers, name)
    classifier, report = architecture.from_pretrained(
        None,
        config=architecture.config_class.from_dict(settings),
        state_dict=tensors,
        dtype=torch.float32,
        ignore_mismatched_sizes=True,  # so that they are in the report
        output_loading_info=True,
    )
    if found := [f"{fault} {some(sorted(report[k]))}" for k, fault in _FAULTS.items() if report[k]]:
        raise InputError(f"{files[0]}: not the weights of this {name}. It {'; it '.join(found)}.")
    return classifier.eval().requires_grad_(False)


def _processor(path: Path, config: Any) -> Any:
    _plain_settings(path)
    return transformers.AutoImageProcessor.from_pretrained(
        str(path), config=config, trust_remote_code=False, local_files_only=True
    )


def _plain_settings(path: Path) -> dict[str, Any]:
    """Without the choice of kernels, by which a configuration can name code on the hub."""

    def plain(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if "auto_map" in value or "quantization_config" in value:
            raise InputError(
                f"{path}: asks for code besides Transformers' (auto_map or quantization_config), "
                "which is never run. Export the model to ONNX, and use onnx-detector"
            )
        return {key: plain(item) for key, item in value.items() if "_implementation" not in key}

    return dict(plain(read_json(path)))


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Transformers' reports and bars give way to one message."""
    logs: Any = transformers.utils.logging
    level, bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # odd settings can raise anything
        raise InputError(f"{path}: Transformers cannot use it: {error}") from None
    finally:
        logs.set_verbosity(level)
        if bars:
            logs.enable_progress_bar()


class _ProcessedCrop:
    """A face as the model's processor resizes it, still in bytes.

    Processors rescale and normalise in several ways, all linear by channel. So black and white
    show what this one does, and that part is left to the module, where gradients pass.
    """

    def __init__(self, cut: Crop, processor: Any) -> None:
        self._cut, self._processor = cut, processor
        ends = [self._processed(np.full((64, 64, 3), level, np.uint8)) for level in (0, 255)]
        black, white = (end[end.shape[0] // 2, end.shape[1] // 2] for end in ends)
        self._black, self._range = black, white - black

    def __call__(self, pixels: Pixels, face: Face) -> Pixels:
        levels = (self._processed(self._cut(pixels, face)) - self._black) / self._range * 255
        return np.asarray(levels.round().clip(0, 255), np.uint8)

    def normalisation(self) -> Normalise:
        return Normalise((-self._black / self._range).tolist(), (1 / self._range).tolist())

    def trial(self, width: int, height: int) -> Pixels:
        """The crop of a face that fills a black frame."""
        points = np.array([(0.3, 0.4), (0.7, 0.4), (0.5, 0.6), (0.35, 0.8), (0.65, 0.8)])
        face = Face(np.array([0.0, 0, width, height]), points * (width, height))
        return self(np.zeros((height, width, 3), np.uint8), face)

    def varies(self) -> bool:
        return self.trial(64, 64).shape != self.trial(48, 96).shape

    def _processed(self, pixels: Pixels) -> Array:
        values = self._processor(images=Image.fromarray(pixels), return_tensors="pt")
        return np.asarray(values["pixel_values"][0].permute(1, 2, 0))


class _LogOdds(nn.Module):
    def __init__(self, classifier: nn.Module, classes: Classes) -> None:
        super().__init__()
        self.classifier, self.classes = classifier, classes

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.classifier(pixel_values=images, return_dict=True).logits.float()
        fake, real = (
            logits[:, side].logsumexp(dim=1) if side else torch.zeros_like(logits[:, 0])
            for side in (self.classes.fake, self.classes.real)
        )
        return (fake - real)[:, None]
