"""`verify`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import Device
from .scoring import named_paths


def verify(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the dataset is now.")
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME=PATH", help="Where its results are now.")
    ] = None,
    sample: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="Pairs to compute again; 0 checks the folder alone."),
    ] = 50,
    everything: Annotated[bool, typer.Option("--all", help="Compute every figure again.")] = False,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Of the sample.")
    ] = 0,
    device: Device = "auto",
) -> None:
    """Check a run folder, and compute some of it again. Exit with status 1 if it does not hold."""
    from .. import verification
    from ..core.text import printable

    verdict = verification.verify(
        run,
        data=data,
        methods=named_paths(method or []),
        sample=None if everything else sample,
        seed=seed,
        device=device,
    )
    lines = [*verdict.notes, *(f"FAIL: {failure}" for failure in verdict.failures)]
    lines.append(f"{run} {'holds' if verdict.holds else 'does not hold'}.")
    print(*map(printable, "\n".join(lines).split("\n")), sep="\n")
    if not verdict.holds:
        raise typer.Exit(1)
