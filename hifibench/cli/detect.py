"""`detect`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import Device


def detect(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Images, videos or folders of them.")
    ],
    detectors: Annotated[
        list[str],
        typer.Option(
            "--detector",
            metavar="NAME_OR_FILE",
            help="A registered name, one of the protocol's networks, a trained .safetensors file, "
            "or a Transformers classifier's folder or hub name. Repeat it for several.",
        ),
    ],
    protocol: Annotated[
        str | None, typer.Option(metavar="P", help="Lends its networks and its face finder.")
    ] = None,
    calibration: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="Say what share of its authentic items score as high."),
    ] = None,
    frames: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Frames of a video. Default: a labelled RUN's, else 32."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write .json, .csv or .html.")
    ] = None,
    device: Device = "auto",
) -> None:
    """Score each face track in images and videos with forgery detectors."""
    from ..detect import api
    from ..detect.tables import table
    from ..render.terminal import show, terminal

    findings = api.detect(
        paths,
        detectors,
        protocol=protocol,
        calibration=calibration,
        frames=frames,
        out=out,
        device=device,
    )
    show(terminal(table(findings)))
