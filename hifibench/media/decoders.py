"""Processes that decode videos, so that their work for each packet stays off the run's GIL.

Each is a plain child process that sends frames through a pipe. It needs no shared memory, never
imports the caller's script, and ends when its pipe closes, however the parent has ended.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress

from .frames import Frame
from .reader import read_frames
from .videos import Decoded


class Decoders(AbstractContextManager["Decoders"]):
    """Thread-safe. A process is started only if none is idle."""

    def __init__(self) -> None:
        self._started: list[subprocess.Popen[bytes]] = []
        self._idle: list[subprocess.Popen[bytes]] = []

    def read(self, frames: Sequence[Frame]) -> Iterator[Decoded]:
        """As `read_frames`. Stills are read in the calling thread, which Pillow leaves free."""
        if not any(frame.file.is_video for frame in frames):
            yield from read_frames(frames)
            return
        process = self._take()
        assert process.stdin and process.stdout
        for position, frame in enumerate(frames):
            try:
                if not position:
                    pickle.dump(frames, process.stdin)
                    process.stdin.flush()
                decoded, error = pickle.load(process.stdout)
            except EOFError, BrokenPipeError, pickle.UnpicklingError:
                raise OSError(f"the process that was decoding {frame} has died") from None
            if error:
                raise error
            if position == len(frames) - 1:
                self._idle.append(process)
            yield decoded

    def _take(self) -> subprocess.Popen[bytes]:
        with suppress(IndexError):
            return self._idle.pop()
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OMP_NUM_THREADS": "1"},
            pipesize=1 << 20,
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        self._started.append(process)
        return process

    def __exit__(self, *_: object) -> None:
        for process in self._started:
            with suppress(BrokenPipeError), process:
                process.kill()


def _serve() -> None:
    with suppress(EOFError, BrokenPipeError), os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # a library that prints must not write into the frames
        while frames := pickle.load(sys.stdin.buffer):
            try:
                for decoded in read_frames(frames):
                    pickle.dump((decoded, None), replies, protocol=5)
                    replies.flush()
            except Exception as error:
                pickle.dump((None, error), replies)
                replies.flush()


if __name__ == "__main__":
    _serve()
