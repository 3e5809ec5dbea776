"""`report`, `compare` and `gate`."""

from pathlib import Path


def report(run: Path) -> None:
    """Print a run's table."""
    from ..render.terminal import print_results
    from ..results.folder import load

    print_results(load(run))


COMMANDS = (report,)
