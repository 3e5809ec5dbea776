"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ProtocolArgument = Annotated[
    str, typer.Argument(metavar="PROTOCOL", help="A YAML file or a built-in name.")
]
Data = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The dataset's root. Default: data/<kind>.")
]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change a setting, such as dataset.compression=c40."
    ),
]
Limit = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Take whole groups until there are N pairs.")
]
Device = Annotated[str, typer.Option(metavar="NAME", help="auto, cpu, cuda or cuda:N.")]
