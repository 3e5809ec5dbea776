"""`study make`, `study simulate` and `study score`."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import InputError
from .scoring import named_paths

study = typer.Typer(help="Make and score a user study.", no_args_is_help=True)

_Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder that holds the key.")]
_Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N")]


@study.command()
def make(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Raters get DIR/site alone.")],
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the dataset is now.")
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=PATH", help="Where a method's results are now."),
    ] = None,
    design: Annotated[
        str, typer.Option(metavar="NAME", help="rate from 1 to 100, or pick one of several.")
    ] = "rate",
    show: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A method. Default: all; controls only beside just one."),
    ] = None,
    ask: Annotated[
        list[str] | None,
        typer.Option(metavar="ASPECT", help="identity, attribute, boundary, occlusion or realism."),
    ] = None,
    pairs: Annotated[int, typer.Option(min=1, metavar="N", help="How many to draw.")] = 40,
    per_rater: Annotated[int, typer.Option(min=1, metavar="N", help="Pairs for each rater.")] = 10,
    choices: Annotated[
        int | None,
        typer.Option(min=2, max=9, metavar="K", help="Swaps to pick among. Default: up to 4."),
    ] = None,
    checks: Annotated[int, typer.Option(min=0, metavar="N", help="Attention checks.")] = 3,
    allowed_failures: Annotated[
        int, typer.Option(min=0, metavar="N", help="Checks that a rater may fail.")
    ] = 0,
    min_seconds: Annotated[
        float,
        typer.Option(min=0, metavar="S", help="Exclude raters whose median answer is faster."),
    ] = 0,
    seed: _Seed = 0,
    consent: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own text for the consent page.")
    ] = None,
    terms: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The terms of your own dataset.")
    ] = None,
    return_to: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Tells raters how to hand in their answers.")
    ] = None,
    completion: Annotated[
        str | None, typer.Option(metavar="CODE", help="Prolific's completion code, or a link.")
    ] = None,
    confirm_ffpp_terms: Annotated[
        bool,
        typer.Option(
            "--confirm-ffpp-terms",
            help="Your FaceForensics++ terms cover showing raters its faces.",
        ),
    ] = False,
) -> None:
    """Write a static site on which people judge a run's swaps, and its key."""
    from ..core.progress import log
    from ..core.settings import validate
    from ..results.folder import load
    from ..study.key import KEY, SITE, Options
    from ..study.make import make
    from ..study.site import Wording

    given = {
        "design": design,
        "show": show or (),
        "ask": ask or (),
        "pairs": pairs,
        "per_rater": per_rater,
        "choices": choices,
        "checks": checks,
        "allowed_failures": allowed_failures,
        "min_seconds": min_seconds,
        "seed": seed,
    }
    options = validate(Options, given, "study make")
    try:
        own = consent.read_text(encoding="utf-8-sig").strip() if consent else None
    except UnicodeDecodeError:
        raise InputError(f"{consent}: not UTF-8 text; save it as that") from None
    wording = Wording(own, terms, return_to, completion)
    key = make(
        load(run), out, options, wording, data, named_paths(method or []), confirm_ffpp_terms
    )
    log.info(
        "Wrote %s: %s on %d pairs (lists: %d). Keep %s, and keep it from raters.",
        out / SITE,
        ", ".join(key.options.show),
        len(key.pairs),
        len(key.lists),
        out / KEY,
    )


@study.command()
def simulate(
    folder: _Folder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The text file to write.")],
    raters: Annotated[int, typer.Option(min=1, metavar="N")] = 20,
    seed: _Seed = 0,
) -> None:
    """Write simulated answers, to try `study score`. They say nothing of the methods."""
    from ..core.progress import log
    from ..study.key import read_key
    from ..study.simulate import write_simulated

    write_simulated(read_key(folder), raters, seed, out)
    log.info("Wrote the simulated answers of %d raters to %s.", raters, out)


@study.command()
def score(
    folder: _Folder,
    answers: Annotated[
        list[str],
        typer.Argument(
            metavar="ANSWERS...", help="Files, folders, codes, or - for standard input."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder to write.")],
) -> None:
    """Score raters' answers, and write them as a run folder."""
    from ..core.progress import log
    from ..render.api import report
    from ..render.terminal import show
    from ..study.score import score

    results = score(folder, answers, out)
    show(report(results, table="summary"))
    if results.record.protocol["study"]["agreement"]:
        show("\n" + report(results, table="agreement"))
    log.info("Wrote %s.", out)
