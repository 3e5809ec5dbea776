"""`doctor`."""

from typing import Annotated

import typer

from ..core.text import printable
from .options import Changes, Device


def doctor(
    protocol: Annotated[
        str | None, typer.Argument(metavar="[PROTOCOL]", help="Check only what this one needs.")
    ] = None,
    changes: Changes = None,
    device: Device = "auto",
) -> None:
    """Check the installation, and say where each network will run and which weights are missing."""
    from ..core.documents import parse_assignment
    from ..doctor import examine
    from ..protocol.loading import load_protocol

    loaded = load_protocol(protocol, map(parse_assignment, changes or [])) if protocol else None
    failed = False
    for finding in examine(loaded, device):
        failed |= finding.failed
        mark = "FAILED" if finding.failed else "ok"
        text = ("\n" + " " * 26).join(map(printable, finding.text.split("\n")))
        print(f"{mark:<7}{printable(finding.subject):<18} {text}", flush=True)
    if failed:
        raise typer.Exit(2)
