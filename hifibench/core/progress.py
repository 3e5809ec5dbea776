"""Progress bars and notices, which go to stderr."""

import logging
import sys
from typing import Any

from tqdm import tqdm

log = logging.getLogger("hifibench")


def progress(description: str, total: int | None, **style: Any) -> Any:
    """A bar with time left. Quick jobs show none, and log files get few updates."""
    pause = 0.2 if sys.stderr.isatty() else 15.0
    return tqdm(
        desc=description, total=total, delay=1.0, mininterval=pause, maxinterval=60, **style
    )
