"""TensorFlow Lite graphs, run by LiteRT."""

import os
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from ..core.arrays import Array
from ..core.errors import InputError

_LARGEST_BYTES = 1 << 28


def bundled_graph(path: Path, member: str) -> bytes:
    """One graph of a MediaPipe task, which is a zip file."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open(member) as graph:
            return graph.read(_LARGEST_BYTES)
    except KeyError:
        raise InputError(f"{path}: not the right MediaPipe task, as it has no {member}") from None
    except Exception:  # a damaged archive can raise anything
        raise InputError(
            f"{path}: not a whole MediaPipe .task file: cut off, damaged, or of another format"
        ) from None


class Interpreters(threading.local):
    """A graph's first output for one input. Interpreters have state, so each thread has one."""

    _greeted = False

    def __init__(self, graph: bytes, path: Path) -> None:
        try:
            self._own = Interpreter(model_content=graph, num_threads=1)
            with _without_greeting():
                self._own.allocate_tensors()
            self._input = self._own.get_input_details()[0]["index"]
            self._output = self._own.get_output_details()[0]["index"]
        except (ValueError, RuntimeError, IndexError) as error:
            raise InputError(f"{path}: LiteRT cannot load its graph ({error})") from None

    def __call__(self, values: Array) -> Array:
        self._own.set_tensor(self._input, values)
        self._own.invoke()
        return np.asarray(self._own.get_tensor(self._output))


@contextmanager
def _without_greeting() -> Iterator[None]:
    """A process's first interpreter names its kernels on stderr, and no setting stops that."""
    if Interpreters._greeted:
        yield
        return
    Interpreters._greeted, stderr = True, os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
