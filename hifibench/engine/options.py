"""How to run. None of it changes a signature."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..core.devices import check_device
from ..core.errors import Problems

if TYPE_CHECKING:
    from .ranks import Ranks


@dataclass(frozen=True)
class Options:
    device: str = "auto"
    batch_size: int | None = None
    workers: int | None = None
    ranks: Ranks | None = None
    cache: bool = True  # false neither reads the cache nor adds to it

    def check(self, problems: Problems) -> None:
        for name, count in {"batch_size": self.batch_size, "workers": self.workers}.items():
            if count is not None and count < 1:
                problems.add(f"{name} must be at least 1, not {count}")
        with problems.collect():
            check_device(self.device)
