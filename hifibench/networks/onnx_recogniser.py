"""A user's own face recogniser, as an ONNX file."""

from collections.abc import Sequence
from pathlib import Path

from ..core.arrays import Array
from ..core.errors import InputError
from ..core.settings import UserPaths
from ..weights.onnx_files import graph_file
from .declared import DeclaredInput
from .network import ALL, Model, Network


class OnnxRecogniser(DeclaredInput, Network):
    outputs = {"identity": ALL}
    runtime = "onnxruntime"

    files: UserPaths

    def load(self, files: Sequence[Path], device: str) -> Model:
        from ..weights.sessions import Session

        session = Session(graph_file(files), device)

        def forward(crops: Array) -> Array:
            return session.rows(self.prepare(crops))

        if (width := forward(self.blanks()).shape[1]) <= 2:
            raise InputError(f"{session.path}: its first output, of {width}, is not an embedding")
        return Model(self.cutter(), forward)
