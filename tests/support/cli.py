"""The command line, called in this process."""

import io
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

from hifibench.cli.main import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def hifibench(*arguments, status=0):
    """Run a command and check its exit status."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
            code = 0
        except SystemExit as stop:
            code = stop.code or 0
    assert code == status, f"exit status {code}\n{out.getvalue()}\n{err.getvalue()}"
    return Outcome(code, out.getvalue(), err.getvalue())
