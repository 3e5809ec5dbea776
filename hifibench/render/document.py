"""What a report holds, whatever its format."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .across import Across
from .breakdown import Example
from .over_time import ClipView
from .table import Table

if TYPE_CHECKING:
    from .canvas import Plot


@dataclass(frozen=True)
class Document:
    title: str
    tables: list[Table]
    statement: str | None = None
    plots: Callable[[], Iterable[Plot]] = tuple  # drawn only for the formats that show them
    # The rest appears in HTML alone.
    slices: list[Table] = field(default_factory=list)
    clips: dict[str, list[ClipView]] = field(default_factory=dict)
    across: list[Across] = field(default_factory=list)
    examples: dict[str, dict[str, list[Example]]] = field(default_factory=dict)
