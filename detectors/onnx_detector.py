"""A user's own forgery detector, as an ONNX file."""

from collections.abc import Sequence
from pathlib import Path

from hifibench.core.arrays import Array
from hifibench.core.errors import InputError
from hifibench.core.settings import UserPaths
from hifibench.networks.declared import DeclaredInput, DeclaredVerdict
from hifibench.networks.network import VERDICT, Model, Network
from hifibench.weights.onnx_files import graph_file


class OnnxDetector(DeclaredInput, DeclaredVerdict, Network):
    outputs = VERDICT
    runtime = "onnxruntime"

    files: UserPaths

    def load(self, files: Sequence[Path], device: str) -> Model:
        from hifibench.weights.sessions import Session

        session = Session(graph_file(files), device)

        def forward(crops: Array) -> Array:
            values = session.rows(self.prepare(crops))
            try:
                return self.verdict(values)
            except InputError as error:
                raise InputError(f"{session.path}: {error}") from None

        forward(self.blanks())
        return Model(self.cutter(), forward)
