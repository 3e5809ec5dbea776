"""`run` and `pairs`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import InputError, Problems
from .options import Changes, Data, Device, Limit, ProtocolArgument

if TYPE_CHECKING:
    from ..engine.ranks import Ranks

_Names = list[str] | None


class Alignment(StrEnum):
    arcface = "arcface"
    ffhq = "ffhq"


def run(
    protocol: ProtocolArgument,
    data: Data = None,
    method: Annotated[
        _Names,
        typer.Option(
            metavar="NAME=PATH",
            help="Add a row from a folder, zip or checkpoint; 'step-*=ckpts/*' adds a series.",
        ),
    ] = None,
    only: Annotated[
        _Names, typer.Option(metavar="NAME", help="Keep this method or metric.")
    ] = None,
    skip: Annotated[
        _Names, typer.Option(metavar="NAME", help="Leave out this method or metric.")
    ] = None,
    changes: Changes = None,
    limit: Limit = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: runs/<name>.")] = None,
    device: Device = "auto",
    batch_size: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Frames in a batch.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Threads, and video decoders.")
    ] = None,
    cache: Annotated[
        bool, typer.Option(help="Use what earlier runs computed, and add to it.")
    ] = True,
) -> None:
    """Score face swaps by a protocol, write a run folder, and print the table."""
    from ..api import assist_run, resolve, run_protocol
    from ..core.documents import parse_assignment
    from ..core.progress import log
    from ..engine.options import Options
    from ..protocol.loading import select
    from ..render.terminal import print_results

    loaded = resolve(
        protocol, data, named_paths(method or []), map(parse_assignment, changes or [])
    )
    folder = out or Path("runs") / loaded.name
    chosen = select(loaded, only or [], skip or [])
    options = Options(device, batch_size, workers, _ranks(), cache)
    if options.ranks and options.ranks.rank:
        return assist_run(chosen, limit, options)
    results = run_protocol(chosen, limit, folder, options)
    print_results(results)
    computed = ", ".join(
        f"{name} {count:,}" for name, count in results.record.computed.items() if count
    )
    log.info("Wrote %s. Computed %s.", folder, computed or "no features: all came from the cache")
    for name, coverage in results.shortfalls().items():
        failed = [
            *results.details.query("method == @name")["reason"].dropna(),
            *results.summary.query("method == @name")["reason"].dropna(),
        ]
        log.error(
            "%s covers %.1f%% of the %s, below min_coverage (%g%%).%s",
            name,
            100 * coverage,
            "frames or videos" if chosen.dataset.is_labelled else "pairs",
            100 * chosen.min_coverage,
            f" For example, {failed[0]}" if failed else "",
        )
    if results.shortfalls():
        raise typer.Exit(1)


def _ranks() -> Ranks | None:
    if "TORCHELASTIC_RUN_ID" not in os.environ or os.environ["WORLD_SIZE"] == "1":
        return None
    from ..engine.ranks import Ranks

    return Ranks()


def named_paths(assignments: list[str]) -> dict[str, str]:
    methods: dict[str, str] = {}
    for assignment in assignments:
        name, _, path = assignment.partition("=")
        if not (name and path) or name in methods:
            raise InputError(f"--method {assignment}: expected NAME=PATH, with a name of its own")
        methods[name] = path
    return methods


def pairs(
    protocol: ProtocolArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")],
    data: Data = None,
    align: Annotated[
        Alignment | None, typer.Option(help="Write aligned crops and their transforms.")
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(min=16, max=4096, metavar="N", help="The crops' side. Default: 256."),
    ] = None,
    changes: Changes = None,
    limit: Limit = None,
    device: Device = "auto",
) -> None:
    """Export a protocol's inputs, for a method that runs elsewhere."""
    from ..api import resolve
    from ..cache.store import Cache
    from ..core.documents import parse_assignment
    from ..core.progress import log
    from ..engine.export import export_pairs
    from ..engine.plan import make_plan
    from ..faces.align import sharp_portrait

    if size and not align:
        raise InputError("--size is the side of aligned crops, so it needs --align")
    loaded = resolve(protocol, data, None, map(parse_assignment, changes or []))
    inputs_only = loaded.model_copy(update={"methods": {}, "metrics": {}, "sweep": None})
    crop = sharp_portrait(align.value, size or 256) if align else None
    with Cache() as cache:
        plan = make_plan(inputs_only, cache, limit, Problems())
        count = export_pairs(plan, cache, out, crop, device)
    log.info(
        "Wrote %s pairs to %s; %s are excluded, since a frame is unreadable or has no face.",
        f"{count:,}",
        out,
        len(plan.pairs) - count,
    )
    declare = f" --set methods.NAME.transforms={out / 'transforms.csv'}" if crop else ""
    log.info("Save each swap as DIR/<pair_id>.png, then add to `run`: --method NAME=DIR%s", declare)
