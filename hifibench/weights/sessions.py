"""Opening and running ONNX files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from ..core.arrays import Array
from ..core.devices import operation_threads
from ..core.errors import InputError
from ..core.progress import log
from .catalogue import Weighted
from .onnx_files import external_data

CUDA_ADVICE = (
    "To use the GPU, install the onnxruntime-gpu that is built for torch's CUDA: "
    "pip uninstall -y onnxruntime onnxruntime-gpu && pip install onnxruntime-gpu"
)


def has_cuda() -> bool:
    return "CUDAExecutionProvider" in onnxruntime.get_available_providers()


def device_used(part: Weighted, device: str) -> str:
    """Where a plug-in will run in a run on `device`."""
    reaches_gpu = part.runtime == "torch" or (part.runtime == "onnxruntime" and has_cuda())
    return device if reaches_gpu else "cpu"


class Session:
    """An ONNX graph in float32, with one input or the named `inputs`.

    It is read from `path` unless it is given.
    """

    def __init__(
        self,
        path: Path | str,
        device: str,
        graph: bytes | Path | None = None,
        inputs: Sequence[str] = (),
    ) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # which costs memory and gains no speed
        options.intra_op_num_threads = operation_threads()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        providers: list[object] = ["CPUExecutionProvider"]
        if device != "cpu" and has_cuda():
            cuda = {"device_id": device.partition(":")[2] or "0", "use_tf32": "0"}
            providers.insert(0, ("CUDAExecutionProvider", cuda))
        if graph is None:
            graph, self._data = Path(path).read_bytes(), _read_external_data(Path(path))
            if self._data:
                buffers = list(self._data.values())
                options.add_external_initializers_from_files_in_memory(
                    list(self._data), buffers, [len(buffer) for buffer in buffers]
                )
        try:
            self._session = onnxruntime.InferenceSession(graph, options, providers)
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise InputError(f"{path}: not an ONNX model that can be opened: {error}") from None
        if len(providers) > 1 and "CUDAExecutionProvider" not in self._session.get_providers():
            log.warning(
                "%s runs on the CPU: ONNX Runtime could not start CUDA. %s", path, CUDA_ADVICE
            )
        shapes = {found.name: found.shape for found in self._session.get_inputs()}
        if not inputs and len(shapes) != 1:
            raise InputError(f"{path}: expected a model with one input, not {len(shapes)}")
        if inputs and sorted(inputs) != sorted(shapes):
            found = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
            raise InputError(f"{path}: expected the inputs {' and '.join(inputs)}, not {found}")
        self.path, self._names = path, list(inputs or shapes)
        self.input_shape = [n if isinstance(n, int) else None for n in shapes[self._names[0]]]

    def run(self, *batches: Array) -> list[Array]:
        """Every output, from a batch for each input."""
        floats = [batch.astype(np.float32, copy=False) for batch in batches]
        try:
            return list(self._session.run(None, dict(zip(self._names, floats, strict=True))))
        except Exception as error:
            shapes = " and ".join(str(batch.shape) for batch in batches)
            raise InputError(f"{self.path}: fails on input of shape {shapes}: {error}") from None

    def rows(self, batch: Array) -> Array:
        """The first output as one row per image, also where the graph fixes a batch size of one."""
        parts = np.split(batch, len(batch)) if self.input_shape[0] == 1 else [batch]
        return np.concatenate([self._rows(part) for part in parts])

    def _rows(self, batch: Array) -> Array:
        first = np.asarray(self.run(batch)[0])
        if first.dtype.kind != "f" or (len(batch) > 1 and first.shape[:1] != (len(batch),)):
            raise InputError(
                f"{self.path}: the first output must hold real numbers for each image, "
                f"but is {first.dtype} of shape {first.shape} for {len(batch)}"
            )
        return first.reshape(len(batch), -1).astype(np.float32, copy=False)


def _read_external_data(graph: Path) -> dict[str, Array]:
    """Handed over in memory, or ONNX Runtime would look for it in the working folder."""
    files = external_data(graph)
    if files and graph.suffix.lower() != ".onnx":  # by which its data is found and hashed
        raise InputError(f"{graph}: a graph with external data needs the suffix .onnx")
    return {name: np.fromfile(file, np.uint8) for name, file in files.items()}
