"""Running a swapper's graph by its contract."""

import hashlib
import threading
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from ..core.arrays import Array, Pixels
from ..core.errors import InputError
from ..faces.align import AlignedCrop, paste_back
from ..faces.face import FaceImage, size_of
from ..media.failures import Unreadable
from ..networks.network import Crop, Network
from ..weights.sessions import Session
from ..weights.store import locate
from .blending import paste_as_facefusion, paste_as_insightface
from .contracts import Contract, Picture
from .method import Swap

_RANGES = {"unit": (0, 1), "signed": (-1, 1), "raw": (0, 255)}

Encode = Callable[[FaceImage], Array]  # from the source to the graph's input for it


def load_swapper(
    path: Path,
    contract: Contract,
    recogniser: Network | None,
    converter: Path | None,
    device: str,
    doubt_range: bool,
) -> Swap:
    """With `doubt_range`, an output far outside the contract's range is an error, not clipped."""
    session = Session(path, device, inputs=contract.input_names())
    encode = _embedder(path, contract, recogniser, converter, device) if recogniser else None
    crop = contract.target.cutter()
    assert isinstance(crop, AlignedCrop)

    def picture(declared: Picture | None, image: FaceImage) -> Array:
        assert declared is not None
        return declared.prepare(_cut(declared.cutter(), image, contract)[None])

    def swap(source: FaceImage, target: FaceImage, seed: int) -> Pixels:
        identity = encode(source) if encode else picture(contract.source, source)
        outputs = session.run(picture(contract.target, target), identity)
        levels = _levels(outputs[0], contract, path)
        if doubt_range and np.mean(abs(levels - 127.5) > 160) > 0.1:
            raise InputError(
                f"{path}: its output runs from {outputs[0].min():.3g} to {outputs[0].max():.3g}, "
                "which is not the range that the contract's `output` declares"
            )
        levels, matrix = levels.clip(0, 255), crop.matrix(target.face)
        if contract.mask == "insightface":
            return paste_as_insightface(levels, target.pixels, matrix)
        if contract.mask == "facefusion":
            return paste_as_facefusion(levels, target.pixels, matrix)
        mask = _mask(outputs, levels, path) if contract.mask == "output" else None
        return paste_back(levels.round().astype(np.uint8), target.pixels, matrix, mask)

    return swap


def _cut(crop: Crop, image: FaceImage, contract: Contract) -> Array:
    if contract.border == "edge" and isinstance(crop, AlignedCrop):
        matrix = crop.matrix(image.face)
        return cv2.warpAffine(image.pixels, matrix, crop.size, borderMode=cv2.BORDER_REPLICATE)
    return crop(image.pixels, image.face)


def _embedder(
    path: Path, contract: Contract, recogniser: Network, converter: Path | None, device: str
) -> Encode:
    """Each source is encoded once, however many targets it has."""
    declared, model = contract.embedding, recogniser.load(locate(recogniser) or (), device)
    assert declared is not None
    emap = _last_initialiser(path) if declared.conversion == "emap" else None
    convert = Session(converter, device) if converter else None
    known: dict[bytes, Array] = {}
    lock = threading.Lock()

    def embed(crop: Array) -> Array:
        vector = model.forward(crop[None])[:, recogniser.outputs["identity"]]
        if emap is not None:
            if emap.shape[:-1] != vector.shape[1:]:
                raise InputError(
                    f"{path}: its last initialiser, of shape {emap.shape}, is no `emap` for an "
                    f"embedding of {vector.size} values"
                )
            vector = (vector / np.linalg.norm(vector)) @ emap
        if convert:
            vector = convert.rows(vector)
        return vector / np.linalg.norm(vector) if declared.normalise else vector

    def encode(source: FaceImage) -> Array:
        crop = _cut(model.crop, source, contract)
        key = hashlib.sha256(crop.tobytes()).digest()
        with lock:
            if key not in known:
                known[key] = embed(crop)
            return known[key]

    return encode


def _last_initialiser(path: Path) -> Array:
    import onnx

    tensors = onnx.load(path, "protobuf", load_external_data=False).graph.initializer
    last = onnx.numpy_helper.to_array(tensors[-1], str(path.parent)) if tensors else ()
    return np.asarray(last, np.float32)


def _levels(output: Array, contract: Contract, path: Path) -> Array:
    """The graph's picture as height × width × RGB, with black at 0 and white at 255."""
    target, (width, height) = contract.target, contract.target.size
    shape = (1, 3, height, width) if target.layout == "nchw" else (1, height, width, 3)
    if np.shape(output) != shape:
        raise InputError(f"{path}: its first output has shape {np.shape(output)}, not {shape}")
    if not np.isfinite(output).all():
        raise Unreadable(f"{path.name} gave pixels that are not finite")
    image = output[0].transpose(1, 2, 0) if target.layout == "nchw" else output[0]
    black, white = _RANGES[contract.output]
    rgb = image[..., :: -1 if target.channels == "bgr" else 1]
    return np.ascontiguousarray((rgb.astype(np.float32) - black) * (255 / (white - black)))


def _mask(outputs: list[Array], levels: Array, path: Path) -> Array:
    if len(outputs) < 2 or np.squeeze(outputs[1]).shape != levels.shape[:2]:
        size = "{}×{}".format(*size_of(levels))
        raise InputError(f"{path}: `mask: output` needs a second output of one {size} channel")
    if not np.isfinite(outputs[1]).all():
        raise Unreadable(f"{path.name} gave a mask that is not finite")
    return np.asarray(np.squeeze(outputs[1]).clip(0, 1))
