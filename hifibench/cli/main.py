"""The `hifibench` command."""

import atexit
import gc
import logging
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from ..core.errors import InputError
from ..core.text import printable
from . import detect, doctor, reports, scoring, stores, study, training, verify

app = typer.Typer(
    help="A reproducible benchmark and forensics suite for face swapping.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    scoring.run,
    scoring.pairs,
    detect.detect,
    doctor.doctor,
    *reports.COMMANDS,
    verify.verify,
    *training.COMMANDS,
):
    app.command()(command)
app.add_typer(study.study, name="study")
app.add_typer(stores.weights, name="weights")
app.add_typer(stores.cache, name="cache")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("hifibench"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    log = logging.getLogger("hifibench")
    log.handlers, log.propagate = [logging.StreamHandler(sys.stderr)], False
    log.setLevel(logging.INFO)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # which would report whatever was frozen as a leak
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:  # the process is ours. Searching it for cycles would cost seconds
        gc.set_threshold(100_000)
        atexit.register(_skip_last_collection)
    try:
        app(arguments, prog_name="hifibench")
    except (InputError, OSError) as error:  # OSError: a full disk, a read-only folder
        print("error:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        raise SystemExit(2) from None
